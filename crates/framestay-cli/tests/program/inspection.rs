//! `probe`, `plan` and `devices`.

use crate::folder::{Folder, HDR10, fields, pattern};

#[test]
fn a_plan_closes_an_encoder_that_has_had_no_frame() {
    let folder = Folder::with(&format!("{} in.mp4", pattern("96x64", 0.2)));
    assert_eq!(folder.json("plan in.mp4 out.mp4 --codec av1 --hwaccel off")["encoder"], "svt-av1");
}

#[test]
fn probe_describes_the_video_from_its_bitstream() {
    let folder = Folder::with(&format!(
        "{} -f lavfi -i sine=d=1 {HDR10} -metadata:s:a language=fin in.mp4",
        pattern("192x128", 1.0)
    ));
    let probe = folder.json("probe in.mp4");

    let keys = "codec width height depth chroma transfer primaries hdr fps frames rotation";
    assert_eq!(fields(&probe["video"], keys), "hevc 192 128 10 420 pq bt2020 true 25.0 25 0");
    assert_eq!(
        fields(&probe["video"]["hdr_metadata"], "mastering_max max_content"),
        "4000.0 1500.0"
    );
    assert_eq!(
        fields(&probe["tracks"][1], "kind codec channels sample_rate language"),
        "audio aac 1 44100 fin"
    );
    assert!(folder.text("probe in.mp4").contains("192x128 hevc, 10-bit 4:2:0, HDR (pq, bt2020)"));
}

#[test]
fn probe_also_takes_a_file_without_video() {
    let probe = Folder::with("-f lavfi -i sine=d=1 in.wav").json("probe in.wav");
    assert_eq!(fields(&probe, "video seconds"), "null 1.0");
}

#[test]
fn plan_foretells_the_route_and_writes_nothing() {
    let folder = Folder::with(&format!("{} {HDR10} in.mp4", pattern("192x160", 0.2)));
    let job = "in.mp4 out.mp4 --size 96x96 --color sdr";
    let plan = folder.json(&format!("plan {job}"));
    assert!(folder.text(&format!("plan {job}")).contains("96x80 h264, 8-bit 4:2:0, SDR"));
    assert_eq!(folder.names(), ["in.mp4"]);

    let route = "decoder bridge filters encoder output fallbacks";
    assert_eq!(fields(&plan, route), fields(&folder.convert(job), route));

    for candidate in plan["candidates"].as_array().unwrap() {
        let sum: i64 = candidate["terms"]
            .as_array()
            .unwrap()
            .iter()
            .map(|term| term["points"].as_i64().unwrap())
            .sum();
        assert!(candidate["score"] == sum || candidate["excluded"].is_string(), "{candidate}");
        assert!(
            candidate["chosen"] == false
                || plan[candidate["role"].as_str().unwrap()] == candidate["name"]
        );
    }
}

#[test]
fn devices_lists_every_name_and_a_reason_for_each_that_is_missing() {
    let folder = Folder::new();
    let devices = folder.json("devices");
    let help = folder.text("convert --help");

    for (kind, count) in [("decoders", 9), ("filters", 2), ("bridges", 8), ("encoders", 17)] {
        let backends = devices[kind].as_array().unwrap();
        assert_eq!(backends.len(), count);
        for backend in backends {
            assert!(help.contains(backend["name"].as_str().unwrap()));
            assert!(
                backend["available"] == true || backend["note"].as_str().unwrap().len() > 10,
                "{backend}"
            );
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn without_any_vulkan_driver_the_cpu_takes_over() {
    let folder = Folder::with(&format!("{} in.mp4", pattern("96x64", 0.2)));
    let run = |arguments| {
        folder
            .framestay(arguments)
            .envs(["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|name| (name, "none.json")))
            .output()
            .unwrap()
    };

    assert!(
        String::from_utf8(run("convert in.mp4 out.mp4 --size 48x48").stderr)
            .unwrap()
            .contains("cpu filters")
    );
    let forced = run("convert in.mp4 --discard --size 48x48 --filters gpu");
    assert_eq!(forced.status.code(), Some(1));
    assert!(String::from_utf8(forced.stderr).unwrap().contains("Vulkan"));
}

#[test]
fn completions_and_the_manual_know_the_commands_and_their_values() {
    let folder = Folder::new();
    folder.write("framestay.bash", folder.text("completions bash"));
    let ask = "source framestay.bash; COMP_WORDS=(framestay convert --codec p); COMP_CWORD=3; \
        _framestay framestay p --codec; echo ${COMPREPLY[@]}";
    assert_eq!(
        crate::folder::succeed(folder.command("bash", "-c").arg(ask)).stdout,
        b"prores png\n"
    );

    folder.text("manual .");
    assert!(
        String::from_utf8(folder.read("framestay-segment-split.1"))
            .unwrap()
            .contains(r"\-\-segment\-seconds")
    );
}

#[test]
fn the_summary_gives_the_sizes_and_leaves_out_what_says_nothing() {
    let folder = Folder::with(&format!("{} -c:v ffv1 in.mkv", pattern("96x64", 1.0)));
    let command =
        format!("convert in.mkv out.mp4 --report report.json {}", crate::folder::NO_HARDWARE);
    let said = String::from_utf8(folder.framestay(&command).output().unwrap().stderr).unwrap();

    let [before, after] = ["in.mkv", "out.mp4"].map(|name| folder.read(name).len());
    let [shown_before, shown_after] = [before, after].map(|bytes| bytes as f64 / 1000.0);
    assert!(said.contains(&format!("{shown_before:.2} kB -> {shown_after:.2} kB")), "{said}");
    assert!(!said.contains("pixels") && !said.contains("segments"), "{said}");

    let report: serde_json::Value = serde_json::from_slice(&folder.read("report.json")).unwrap();
    assert_eq!([&report["input_bytes"], &report["output_bytes"]], [before, after]);
    assert!(folder.convert("in.mkv --discard")["output_bytes"].is_null());
}
