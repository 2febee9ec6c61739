fn main() {
    // `include_dir!` does not tell Cargo that it reads this folder.
    println!("cargo::rerun-if-changed=exercises");
}
