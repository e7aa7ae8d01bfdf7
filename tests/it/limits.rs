//! Input past a limit is refused without being read, and input ten times the usual size needs little memory.

use crate::support::{Desk, Ran, run};

/// Runs gpack with 600 MB for its heap and stacks.
fn capped(desk: &Desk, arguments: &str) -> Ran {
    let gpack = desk.gpack_command("");
    let mut command = std::process::Command::new("prlimit");
    command.current_dir(desk.path("")).envs(gpack.get_envs().filter_map(|(name, value)| Some((name, value?))));
    run(command.arg("--data=600000000").arg(gpack.get_program()).args(arguments.split(' ')))
}

#[test]
fn oversized_input_is_refused_under_a_memory_cap() {
    let desk = Desk::new();
    desk.sh("mkdir huge; truncate -s 3G huge.yaml huge.patch huge/CMakeLists.txt");
    capped(&desk, "plan huge.yaml --source kiln").exits(2).says("huge.yaml is larger than the limit of 1 MiB");
    capped(&desk, "patch apply kiln --patches huge.patch").exits(2).says("larger than the limit of 64 MiB");
    capped(&desk, "options huge").exits(2).says("larger than the limit of 16 MiB");
    desk.sh("truncate -s 20G zeros; tar --sparse -cf bomb-1.0.tar zeros; rm zeros");
    capped(&desk, "options bomb-1.0.tar").exits(2).says("limit of 16 GiB");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn ten_times_the_usual_files_targets_and_patches_fit_under_the_cap() {
    let desk = Desk::new();
    desk.sh(
        r#"mkdir -p many-1.0/include patches; cp kiln/LICENSE kiln/README.md many-1.0/; cd many-1.0
        for n in $(seq 10000); do echo "int f$n(void);" > include/h$n.h; done
        echo 'int main(void) { return 0; }' > main.c
        { echo 'cmake_minimum_required(VERSION 3.16)
          project(many C)
          file(GLOB headers include/*.h)
          install(FILES ${headers} DESTINATION include)'
          for n in $(seq 400); do printf 'add_executable(p%d main.c)\ninstall(TARGETS p%d)\n' $n $n; done; } > CMakeLists.txt
        for n in $(seq 250); do
            printf -- '--- a/include/h%d.h\n+++ b/include/h%d.h\n@@ -1 +1 @@\n-int f%d(void);\n+long f%d(void);\n' $n $n $n $n > ../patches/$n.patch
            echo $n.patch >> ../patches/series
        done"#,
    );
    let plan = capped(&desk, "plan many-1.0 --patch patches --format json").exits(0).json();
    let counts = plan["packages"].as_array().unwrap().iter().map(|package| package["files"].as_array().unwrap().len());
    assert_eq!((counts.collect::<Vec<_>>(), plan["patches"].as_array().unwrap().len()), (vec![400, 10_000], 250));
    let refreshed = capped(&desk, "patch refresh --patches patches --from many-1.0 --to many-1.0").exits(0);
    assert_eq!(refreshed.out.matches("unchanged").count(), 250);
}
