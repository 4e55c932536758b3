//! The `framestay` program.

fn main() {
    let program = std::env::current_exe().unwrap_or_else(|_| "framestay".into());
    // Windows' shells leave it to each program to expand `*.mp4`.
    framestay_cli::main(&[program.into()], wild::args_os().skip(1).collect())
}
