//! Projects that install a Python module.

use crate::mending::{INSTALL, tongs};
use crate::support::{Desk, column};

const EXTENSION: &str = r#"#include <Python.h>
#include <tongs.h>
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_grip"};
PyMODINIT_FUNC PyInit__grip() {
    PyObject *module = PyModule_Create(&definition);
    PyModule_AddIntConstant(module, "held", hold() + rand());
    return module;
}
"#;

fn with_bindings() -> Desk {
    let desk = tongs(&format!(
        "find_package(Python3 REQUIRED COMPONENTS Interpreter Development.Module)\n\
         Python3_add_library(_grip MODULE WITH_SOABI grip.cpp)\ntarget_link_libraries(_grip PRIVATE tongs)\n\
         set(SITE lib/python${{Python3_VERSION_MAJOR}}.${{Python3_VERSION_MINOR}}/site-packages)\n\
         install(TARGETS _grip DESTINATION ${{SITE}})\ninstall(DIRECTORY python/ DESTINATION ${{SITE}})\n{INSTALL}"
    ));
    desk.write("tongs-1.0/grip.cpp", EXTENSION);
    desk.write(
        "tongs-1.0/python/py_tongs/__init__.py",
        "\"\"\"Use it so:\nimport flask\n\"\"\"\r\nfrom . import (\r\n  jaws,\r\n)\r\nfrom _grip import held\r\n\
         try:\r\n    import yaml\r\nexcept ImportError:\r\n    pass\r\n",
    );
    desk.write("tongs-1.0/python/py_tongs/jaws.py", "import os.path as paths, six  # both\r\n");
    desk.write("tongs-1.0/python/py_tongs/web.py", "import bottle\n");
    desk.write("tongs-1.0/python/tongs_gauge.py", "from py_tongs import held\n");
    desk
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn bindings_get_a_package_that_can_be_imported_on_a_fresh_system() {
    let desk = with_bindings();
    desk.gpack("build tongs-1.0 --out out").exits(0).says("python3-py-tongs");
    let depends = desk.sh("dpkg-deb -f out/python3-py-tongs_*.deb Depends");
    assert!(["libtongs1 (= ", "python3-six", "python3 (<< "].iter().all(|name| depends.contains(name)), "{depends}");
    assert!(!["yaml", "flask", "bottle"].iter().any(|name| depends.contains(name)), "{depends}");
    assert_eq!(desk.sh("dpkg-deb -f out/python3-py-tongs_*.deb Suggests"), "python3-bottle\n");
    assert!(!desk.read("out/debian/python3-py-tongs.install").contains("cpython"));
    desk.gpack("verify out --no-lint").exits(0).says("import");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_spec_takes_the_modules_to_the_directory_of_the_builders_python() {
    let desk = with_bindings();
    desk.gpack("build tongs-1.0 --distro fedora --out out").exits(0).says("python3-py-tongs");
    let spec = desk.read("out/tongs.spec");
    for line in ["%{python3_sitearch}/_grip.*so", "%pycached %{python3_sitearch}/tongs_gauge.py", "python3dist(six)"] {
        assert!(spec.contains(&format!("{line}\n")), "{spec}");
    }
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_module_in_a_shared_namespace_is_named_in_full() {
    let desk = tongs(&format!("install(DIRECTORY smithy DESTINATION lib/python3/dist-packages)\n{INSTALL}"));
    desk.write("tongs-1.0/smithy/tongs/__init__.py", "");
    let plan = desk.gpack("plan tongs-1.0 --format json").exits(0).json();
    assert_eq!(column(&plan["packages"], "name"), ["libtongs1", "libtongs-dev", "python3-smithy.tongs"]);
}

#[test]
fn an_extension_for_a_wheel_is_left_out() {
    let desk = tongs(&format!(
        "add_library(grip MODULE tongs.cpp)\nset_target_properties(grip PROPERTIES PREFIX _ SUFFIX .abi3.so)\n\
         install(TARGETS grip DESTINATION tongs)\n{INSTALL}"
    ));
    desk.gpack("plan tongs-1.0").exits(0).says("part of a Python wheel");
    desk.replace("tongs-1.0/CMakeLists.txt", "grip DESTINATION tongs", "grip DESTINATION ${CMAKE_INSTALL_LIBDIR}");
    desk.gpack("plan tongs-1.0").exits(0).says("part of a Python wheel");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_profile_can_name_moved_files_by_upstreams_own_paths() {
    let desk = tongs(&format!(
        "install(FILES gauge.py DESTINATION lib/python3.13/site-packages)\ninstall(FILES README DESTINATION /lib/udev)\n{INSTALL}"
    ));
    desk.write("tongs-1.0/gauge.py", "");
    desk.write("tongs.yaml", "leave-out: {/usr/lib/python3.13: unfinished, /lib/udev: needless}\n");
    desk.gpack("emit tongs.yaml --source tongs-1.0 --out out").exits(0);
    let left_out = "# needless\nusr/lib/udev/README\n# unfinished\nusr/lib/python3/dist-packages/gauge.py\n";
    assert_eq!(desk.read("out/debian/not-installed"), left_out);
    assert!(desk.read("out/debian/rules").contains("\tcp -a debian/tmp/usr/lib/python3.*/site-packages/. debian/tmp/"));
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_generator_that_is_installed_too_leaves_no_bytecode() {
    let desk = tongs(&format!(
        "find_package(Python3 REQUIRED)\ninstall(DIRECTORY generator DESTINATION share/tongs)\n\
         add_custom_target(generated ALL ${{Python3_EXECUTABLE}} ${{CMAKE_SOURCE_DIR}}/generator/main.py)\n{INSTALL}"
    ));
    desk.write("tongs-1.0/generator/main.py", "import jaws\n");
    desk.write("tongs-1.0/generator/jaws.py", "");
    desk.gpack("build tongs-1.0 --no-lint --out out").exits(0);
    let listed = desk.sh("dpkg-deb -c out/tongs-common_*.deb");
    assert!(listed.contains("jaws.py") && !listed.contains("__pycache__"), "{listed}");
}
