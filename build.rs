fn main() {
    // Cargo cannot see which files `include_dir!` reads.
    println!("cargo::rerun-if-changed=profiles");
    println!("cargo::rerun-if-changed=patches");
}
