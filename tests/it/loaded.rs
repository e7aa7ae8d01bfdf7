//! Plugins that no profile describes: those declared SHARED, and those that a manifest names.

use serde_json::json;

use crate::support::{Desk, column, libdir};

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn plugins_among_the_libraries_are_moved_to_where_they_are_still_found() {
    let desk = Desk::new();
    desk.sh("mkdir lens-2.0; cp kiln/LICENSE kiln/README.md lens-2.0/");
    desk.write(
        "lens-2.0/lens.c",
        "#include <dlfcn.h>\n#include <stdio.h>\nint lens_open(void) { return fflush(stdout) || !dlopen(\"liblens_cpu.so\", RTLD_NOW); }\n",
    );
    desk.write("lens-2.0/plugin.c", "#include <stdio.h>\nint focus(void) { return fflush(stdout); }\n");
    desk.write("lens-2.0/main.c", "int lens_open(void);\nint main(void) { return lens_open(); }\n");
    desk.write("lens-2.0/VkLayer_lens_tint.json", "{\"layer\": {\"library_path\": \"libVkLayer_lens_tint.so\"}}\n");
    desk.write("lens-2.0/60-lens.rules", "SUBSYSTEM==\"lens\", TAG+=\"uaccess\"\n");
    desk.write(
        "lens-2.0/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)\nproject(lens C)\ninclude(GNUInstallDirs)
        add_library(lens SHARED lens.c)\nset_target_properties(lens PROPERTIES SOVERSION 2)
        add_library(lens_cpu SHARED plugin.c)\nadd_library(VkLayer_lens_tint MODULE plugin.c)
        add_executable(lens-check main.c)\ntarget_link_libraries(lens-check lens)
        install(TARGETS lens lens_cpu VkLayer_lens_tint lens-check LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
        add_library(fake SHARED plugin.c)\nset_target_properties(fake PROPERTIES OUTPUT_NAME lens SOVERSION 2 LIBRARY_OUTPUT_DIRECTORY fake)
        install(TARGETS fake LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/fake NAMELINK_SKIP)
        install(FILES VkLayer_lens_tint.json DESTINATION etc/vulkan/explicit_layer.d)
        install(FILES 60-lens.rules DESTINATION /lib/udev/rules.d)",
    );
    let built = desk.gpack("build lens-2.0 --out out --format json").exits(0).json();
    assert_eq!(
        column(&built["packages"], "name"),
        ["lens-tools", "liblens2", "liblens-dev", "liblens2-backend-lens-tint"]
    );
    assert_eq!((&built["lint"]["errors"], &built["findings"]), (&json!([]), &json!([])));

    let (system, _guard) = desk.fresh_system("out");
    system.install(&desk.named("out", &["lens-tools_", "liblens2_", "liblens2-backend-lens-tint_"], ".deb")).unwrap();
    let layer = format!("{}/lens/plugins2/libVkLayer_lens_tint.so", libdir());
    let ran =
        system.run(&format!("lens-check; test -e {layer}; cat /usr/share/vulkan/explicit_layer.d/*.json")).unwrap();
    assert!(ran.succeeded() && ran.text.contains(&format!("\"{layer}\"")), "{}", ran.text);
}

#[test]
fn a_project_with_only_plugins_for_another_is_one_package_of_its_own_name() {
    let desk = crate::mending::tongs(
        "set_property(TARGET tongs PROPERTY SOVERSION)\nset_property(TARGET tongs PROPERTY OUTPUT_NAME tongs_grip)\n\
         install(TARGETS tongs DESTINATION ${CMAKE_INSTALL_LIBDIR}/smithy)",
    );
    assert_eq!(column(&desk.gpack("plan tongs-1.0 --format json").exits(0).json()["packages"], "name"), ["tongs"]);
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_plugin_may_use_what_its_program_exports_and_nothing_else() {
    let desk = crate::mending::tongs(
        "add_executable(tongs-run run.cpp)\nset_target_properties(tongs-run PROPERTIES ENABLE_EXPORTS ON)\n\
         add_library(jaw MODULE jaw.cpp)\ninstall(TARGETS tongs-run)\ninstall(TARGETS jaw DESTINATION ${CMAKE_INSTALL_LIBDIR}/tongs)",
    );
    desk.write("tongs-1.0/run.cpp", "extern \"C\" int of_host() { return 1; }\nint main() {}\n");
    desk.write(
        "tongs-1.0/jaw.cpp",
        "#include <stdio.h>\nextern \"C\" int of_host(), of_nobody();\nint bite() { return of_host() + of_nobody() + getchar(); }\n",
    );
    desk.gpack("build tongs-1.0 --out out --no-lint").exits(0);
    let verified = desk.gpack("verify out --no-lint").exits(1).says("undefined symbol: of_nobody");
    assert!(!verified.out.contains("of_host"), "{}", verified.out);
}
