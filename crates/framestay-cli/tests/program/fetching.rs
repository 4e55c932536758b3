//! Downloading, from a server of the tests' own.

use crate::folder::{Folder, pattern, succeed};
use crate::server::Server;
use std::fs;
use std::process::Command;

fn site() -> (Folder, Server) {
    let folder = Folder::with(&format!(
        "{} -f lavfi -i sine=d=3:r=48000 -g 25 talk.mp4",
        pattern("160x90", 3.0)
    ));
    fs::create_dir(folder.path("here")).unwrap();
    let server = Server::of(folder.path(""));
    (folder, server)
}

/// The command, in the folder `here` and with no proxy.
fn fetch(folder: &Folder, arguments: &str) -> Command {
    let mut command = folder.framestay(&format!("fetch {arguments}"));
    for name in ["all_proxy", "https_proxy", "http_proxy", "no_proxy"] {
        command.env_remove(name).env_remove(name.to_uppercase());
    }
    command.current_dir(folder.path("here"));
    command
}

fn failure(mut command: Command) -> String {
    let output = command.output().unwrap();
    assert!(!output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

fn here(folder: &Folder) -> Vec<String> {
    let names = fs::read_dir(folder.path("here")).unwrap();
    names.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn a_file_comes_whole_from_a_server_that_redirects_stalls_drops_or_understates() {
    for mode in ["plain", "redirects", "stalls", "drops", "trickles", "no-ranges", "understates"] {
        let (folder, server) = site();
        succeed(&mut fetch(&folder, &format!("{}/{mode}/talk.mp4 --timeout 1", server.url)));
        assert!(folder.read("here/talk.mp4") == folder.read("talk.mp4"), "{mode}");
        assert_eq!(here(&folder), ["talk.mp4"]);
    }
}

#[test]
fn a_download_that_fails_has_no_output_and_goes_on_where_it_was() {
    let (folder, server) = site();
    let link = format!("{}/plain/talk.mp4", server.url);
    folder.write("down", "");
    assert!(failure(fetch(&folder, &link)).contains("less than it promises"));
    assert_eq!(here(&folder), ["talk.mp4.framestay-fetch"]);

    fs::remove_file(folder.path("down")).unwrap();
    succeed(&mut fetch(&folder, &link));
    assert!(folder.read("here/talk.mp4") == folder.read("talk.mp4"));
    assert_eq!(
        server.requests.lock().unwrap().last().unwrap().1,
        folder.read("talk.mp4").len() / 2
    );

    for (path, cause) in [
        ("overstates/talk.mp4 a.mp4", "less than"),
        ("loops/talk.mp4", "redirect"),
        ("plain/none.mp4", "404"),
        ("plain/talk.mp4", "exists"),
    ] {
        let said = failure(fetch(&folder, &format!("{}/{path}", server.url)));
        assert!(said.contains(cause), "{path}: {said}");
    }
    assert!(!folder.path("here/a.mp4").exists());
}

#[test]
fn a_server_chooses_no_folder_and_has_no_local_file_read() {
    let (folder, server) = site();
    succeed(&mut fetch(&folder, &format!("{}/renames/talk.mp4", server.url)));
    assert_eq!(here(&folder), ["evil.mp4"]);

    let local = format!("file://{}", folder.path("talk.mp4").display());
    folder.write(
        "list.m3u8",
        format!("#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{local}\n#EXT-X-ENDLIST\n"),
    );
    folder.write("list.mp4", "ffconcat version 1.0\nfile ../evil.mp4\n");
    for (link, cause) in [
        (local, "no link"),
        (format!("{}/plain/list.m3u8", server.url), "no link"),
        (format!("{}/plain/list.mp4 a.mkv", server.url), "no video"),
    ] {
        assert!(failure(fetch(&folder, &link)).contains(cause), "{link}");
    }
    assert_eq!(here(&folder), ["evil.mp4"]);
}

#[test]
fn a_stream_s_largest_rendition_comes_with_its_audio() {
    let (folder, server) = site();
    folder.write("key", "0123456789abcdef");
    folder.write("key.info", "key\nkey\n");
    folder.ffmpeg("-i talk.mp4 -c copy -hls_time 1 -hls_playlist_type vod -hls_key_info_file key.info locked.m3u8");
    folder.ffmpeg(
        "-i talk.mp4 -c copy -hls_time 1 -hls_playlist_type vod -hls_flags single_file ranges.m3u8",
    );
    folder.ffmpeg("-i talk.mp4 -c copy -seg_duration 1 theirs.mpd");
    for name in ["ours.m3u8", "ours.mpd"] {
        folder.convert(&format!("talk.mp4 {name} --ladder 36p,90p --keyframe-interval 1 --crf 0"));
    }
    for name in ["locked.m3u8", "ranges.m3u8", "theirs.mpd", "ours.m3u8", "ours.mpd"] {
        succeed(&mut fetch(
            &folder,
            &format!("{}/redirects/{name} out.mp4 --overwrite", server.url),
        ));
        assert_eq!(folder.checksums("here/out.mp4"), folder.checksums("talk.mp4"), "{name}");
        assert_eq!(folder.packets("here/out.mp4", "a"), folder.packets("talk.mp4", "a"), "{name}");
    }
    folder.write("live.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\na.ts\n");
    assert!(failure(fetch(&folder, &format!("{}/plain/live.m3u8", server.url))).contains("live"));
}

/// A media playlist of these lines.
fn playlist(lines: &str) -> String {
    format!("#EXTM3U\n#EXT-X-TARGETDURATION:3\n{}\n#EXT-X-ENDLIST\n", lines.replace(' ', "\n"))
}

#[test]
fn packed_audio_comes_in_step_and_clear_segments_follow_encrypted_ones() {
    let (folder, server) = site();
    folder.write("key", "0123456789abcdef");
    folder.write("key.info", "key\nkey\n");
    let video = "-i talk.mp4 -an -c copy -output_ts_offset 10 -hls_time 1 -hls_playlist_type vod";
    folder.ffmpeg(&format!("{video} -hls_key_info_file key.info locked.m3u8"));
    folder.ffmpeg(&format!("{video} clear.m3u8"));
    let locked = String::from_utf8(folder.read("locked.m3u8")).unwrap();
    let (start, _) = locked.split_once("locked1.ts\n").unwrap();
    let end = "locked1.ts\n#EXT-X-KEY:METHOD=NONE\n#EXTINF:1,\nclear2.ts\n#EXT-X-ENDLIST\n";
    folder.write("video.m3u8", [start, end].concat());

    let ticks = folder.stream("clear0.ts", "v")["start_pts"].as_i64().unwrap();
    let tag =
        b"ID3\x04\0\0\0\0\0\x3fPRIV\0\0\0\x35\0\0com.apple.streaming.transportStreamTimestamp\0";
    folder.write(
        "a.aac",
        [&tag[..], &ticks.to_be_bytes(), &folder.ffmpeg("-i talk.mp4 -vn -c copy -f adts -")]
            .concat(),
    );
    folder.write("audio.m3u8", playlist("#EXTINF:3, a.aac"));
    let group = "#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID=\"a\",NAME=\"a\",URI=\"audio.m3u8\"";
    folder.write(
        "all.m3u8",
        format!("#EXTM3U\n{group}\n#EXT-X-STREAM-INF:BANDWIDTH=1,AUDIO=\"a\"\nvideo.m3u8\n"),
    );

    let said = succeed(&mut fetch(&folder, &format!("{}/plain/all.m3u8", server.url))).stderr;
    assert!(
        !String::from_utf8_lossy(&said).contains("warning"),
        "{}",
        String::from_utf8_lossy(&said)
    );
    assert_eq!(folder.checksums("here/all.mp4"), folder.checksums("talk.mp4"));
    assert_eq!(folder.packets("here/all.mp4", "a"), folder.packets("talk.mp4", "a"));
    assert_eq!(folder.stream("here/all.mp4", "a")["start_pts"], 0);

    assert!(failure(fetch(&folder, &format!("{}/plain/audio.m3u8", server.url))).contains(".m4a"));
    succeed(&mut fetch(&folder, &format!("{}/plain/audio.m3u8 a.m4a", server.url)));
    assert_eq!(folder.packets("here/a.m4a", "a"), folder.packets("talk.mp4", "a"));
}

#[test]
fn a_segment_that_is_missing_or_no_media_is_told_of() {
    let (folder, server) = site();
    folder.ffmpeg("-i talk.mp4 -c copy talk.ts");
    folder.write("page.ts", "<html>Try again later</html>");
    folder.write("short.m3u8", playlist("#EXTINF:3, talk.ts #EXTINF:3, page.ts"));
    let said = succeed(&mut fetch(&folder, &format!("{}/plain/short.m3u8", server.url))).stderr;
    assert!(String::from_utf8_lossy(&said).contains("of the 6.0 s"));
    folder.write("gap.m3u8", playlist("#EXTINF:3, talk.ts #EXTINF:3, none.ts"));
    assert!(
        failure(fetch(&folder, &format!("{}/plain/gap.m3u8", server.url)))
            .contains("segment 2 of 2")
    );
    assert!(!failure(fetch(&folder, "htps://me:secret@127.0.0.1/a")).contains("secret"));
}

#[test]
fn a_proxy_is_used_and_no_other_command_takes_a_link() {
    let (folder, server) = site();
    let link = format!("{}/plain/talk.mp4", server.url);
    folder.fail(&format!("convert {link} out.mp4"), 1);
    folder.fail(&format!("probe {link}"), 1);
    assert!(server.requests.lock().unwrap().is_empty());

    let proxy = Server::of(folder.path(""));
    succeed(fetch(&folder, &link).env("HTTP_PROXY", &proxy.url));
    assert!(
        server.requests.lock().unwrap().is_empty() && !proxy.requests.lock().unwrap().is_empty()
    );
    succeed(
        fetch(&folder, &format!("{link} b.mp4"))
            .env("HTTP_PROXY", &proxy.url)
            .env("NO_PROXY", "127.0.0.1"),
    );
    assert!(!server.requests.lock().unwrap().is_empty());
}

#[cfg(unix)]
#[test]
fn a_page_s_video_is_where_yt_dlp_says() {
    use std::os::unix::fs::PermissionsExt;
    let (folder, server) = site();
    folder.write("page.html", "<!DOCTYPE html><title>A talk</title>");
    fs::create_dir(folder.path("bin")).unwrap();
    let fetch_page = || {
        let mut command = fetch(&folder, &format!("{}/plain/page.html", server.url));
        command.env("PATH", folder.path("bin"));
        command
    };
    assert!(failure(fetch_page()).contains("install yt-dlp"));

    folder.ffmpeg("-i talk.mp4 -c copy -an video.mp4 -c copy -vn audio.m4a");
    let formats = ["video.mp4", "audio.m4a"]
        .map(|name| serde_json::json!({"url": format!("{}/plain/{name}", server.url)}));
    let answer = serde_json::json!({"title": "../A: talk", "requested_formats": formats});
    folder.write("bin/yt-dlp", format!("#!/bin/sh\necho '{answer}'\n"));
    fs::set_permissions(folder.path("bin/yt-dlp"), fs::Permissions::from_mode(0o755)).unwrap();
    succeed(&mut fetch_page());
    assert_eq!(here(&folder), ["_A_ talk.mp4"]);
    fs::rename(folder.path("here/_A_ talk.mp4"), folder.path("out.mp4")).unwrap();
    assert_eq!(folder.listing("out.mp4"), folder.listing("talk.mp4"));
}
