//! Links libass into the downloads. Any other build loads the system's when text is first shown.

fn main() {
    println!("cargo::rerun-if-env-changed=FRAMESTAY_LINK_LIBASS");
    println!("cargo::rustc-check-cfg=cfg(linked_libass)");
    if std::env::var_os("FRAMESTAY_LINK_LIBASS").is_some() {
        pkg_config::Config::new()
            .statik(true)
            .probe("libass")
            .expect("pkg-config should find libass");
        println!("cargo::rustc-cfg=linked_libass");
    }
}
