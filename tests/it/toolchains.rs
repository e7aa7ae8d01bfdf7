//! GPU backends, with a toolchain whose compiler is the C compiler in place of gigabytes of CUDA.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;

use crate::containers::fatbin;
use crate::support::Desk;

fn gpu_desk(vendor_sdk: &str) -> Desk {
    let desk = Desk::new();
    desk.write(
        ".config/gpack/profiles/toolchains.yaml",
        format!(
            "cuda:
  title: CUDA
  language: CUDA
  host-flag-prefix: -Xcompiler=
  mib-per-job: 1
  generations: {{Ampere: sm_86}}
  architectures: {{'12': {{supported: sm_80 sm_86, default: sm_86}}}}
  sdks: {{debian: {{version: '12'}}}}
  vendor-sdks: {{{vendor_sdk}}}"
        ),
    );
    desk.replace("profiles/kiln-backends.yaml", "    title: network\n", "    toolchain: cuda\n");
    desk.append(
        "kiln/backends/net/net.c",
        "__attribute__((used, section(\".nv_fatbin\"))) const char code[] = {\n#include \"code.h\"\n};\n",
    );
    compile_for(&desk, &[86]);
    desk
}

fn compile_for(desk: &Desk, architectures: &[u32]) {
    let entries: Vec<(u16, u32, u64)> = architectures.iter().map(|architecture| (2, *architecture, 0)).collect();
    desk.write("kiln/backends/net/code.h", fatbin(&entries).iter().map(|byte| format!("{byte},")).collect::<String>());
}

/// Serves a directory on loopback for as long as the tests run.
fn serve(directory: PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let request: Vec<String> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let name = request.first().and_then(|line| line.split(' ').nth(1)).map_or("", gpack::text::base_name);
            let (status, body) =
                std::fs::read(directory.join(name)).map_or(("404 Not Found", Vec::new()), |body| ("200 OK", body));
            let head = format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
            let _ = stream.write_all(&[head.as_bytes(), &body].concat());
        }
    });
    url
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_backend_must_hold_the_architectures_asked_for_and_keep_them() {
    let desk = gpu_desk("");
    let build = |more: &str| desk.kiln("build", &format!("--without zip --no-lint --out out {more}"));
    build("--gpu-arch sm_80,sm_86").exits(1).says("gpu-architecture-mismatch").says("but it holds sm_86");
    compile_for(&desk, &[80, 86]);
    build("--gpu-arch 8.0,86").exits(0);
    compile_for(&desk, &[86]);
    build("").exits(1).says("gpu-architectures-lost").says("no longer has sm_80");
    desk.append("profiles/kiln.yaml", "allow: {gpu-architectures-lost: nobody has one}\n");
    build("").exits(0).says("(allowed: nobody has one)");
}

#[test]
fn an_sdk_too_old_for_upstream_is_refused() {
    let desk = gpu_desk("");
    desk.append(".config/gpack/profiles/toolchains.yaml", "\n  version-variables: [SDK_VERSION]\n");
    desk.append(
        "kiln/backends/net/CMakeLists.txt",
        "if(${SDK_VERSION} VERSION_LESS \"12.8\")\n  message(FATAL_ERROR old)\nendif()\n",
    );
    desk.kiln("plan", "--with net")
        .exits(2)
        .says("needs CUDA 12.8 (backends/net/CMakeLists.txt:3), and debian:trixie has 12");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_vendors_signed_repository_can_supply_the_sdk() {
    let repository = Desk::new();
    repository.sh("mkdir -p sdk/DEBIAN sdk/usr/share/vendor-sdk served; export GNUPGHOME=$(mktemp -d)
        printf 'Package: vendor-sdk\\nVersion: 12\\nArchitecture: all\\nDescription: SDK\\n' > sdk/DEBIAN/control
        chmod -R go=u-w sdk; dpkg-deb --root-owner-group -b sdk served/sdk.deb; cd served; dpkg-scanpackages . > Packages
        printf 'Date: %s\\nSHA256:\\n %s %s Packages\\n' \"$(date -Ru -d yesterday)\" $(sha256sum < Packages | cut -c-64) $(wc -c < Packages) > Release
        gpg -q --batch --passphrase '' --quick-generate-key vendor@example.org ed25519 sign
        gpg --export > key.gpg; gpg --batch --clearsign -o InRelease Release; gpgconf --kill gpg-agent; rm -rf $GNUPGHOME");
    let url = serve(repository.path("served"));
    let desk = gpu_desk(&format!(
        "debian: {{version: '12', packages: [vendor-sdk], repository: {{url: '{url}', key: '{url}key.gpg'}}}}"
    ));
    desk.append(
        "kiln/backends/net/CMakeLists.txt",
        "if(NOT EXISTS /usr/share/vendor-sdk)\n  message(FATAL_ERROR \"no SDK\")\nendif()\n",
    );
    desk.kiln("plan", "--without zip").exits(1).says("no SDK");
    desk.kiln("plan", "--without zip --vendor-sdk").exits(0).says("vendor-sdk <!pkg.kiln.nonet>");
}

#[test]
fn ccache_does_not_swallow_flags_for_the_host_compiler() {
    let desk = Desk::new();
    desk.write("work/a.c", "int a;\n");
    desk.write("work/cc", "#!/bin/sh\necho \"$@\" >> /build/calls\nexec cc $(echo \"$@\" | sed 's/-Xarch_host//')\n");
    let sandbox = desk.sandbox("work", &[]).with_ccache(&desk.path("ccache")).unwrap();
    crate::support::inside(
        &sandbox,
        "chmod +x cc; $CMAKE_HIP_COMPILER_LAUNCHER ./cc -Xarch_host -fstack-protector-all -c a.c -o a.o",
    );
    assert!(desk.read("work/calls").lines().last().unwrap().contains("-Xarch_host -fstack-protector-all"));
}

#[test]
fn markdown_shows_the_package_graph_and_the_gpus_covered() {
    let page = gpu_desk("").kiln("emit", "--without zip --out out --format markdown").exits(0).out;
    let graph = page.split("```").nth(1).unwrap();
    assert!(graph.starts_with("mermaid\ngraph LR\n  p0[\"kiln-tools\"]\n  p0 --> p1\n"), "{graph}");
    assert!(graph.contains("p3[\"libkiln1-backend-net\"]\n  p3 --> p1") && graph.contains("p1 -. "), "{graph}");
    assert!(page.contains("| CUDA | sm\\_86 | Ampere |"), "{page}");
}

/// A project with no profile, whose own module finds CUDA only if gpack has added the toolchain.
fn plain_gpu_desk() -> Desk {
    let desk = crate::mending::tongs(crate::mending::INSTALL);
    let toolchain = |name: &str, title: &str, architecture: &str| {
        format!(
            "{name}: {{title: {title}, language: {title}, compiler: g++, cpus: [x86_64], architectures: {{'1': {{supported: {architecture}, default: {architecture}}}}},\n  \
             sdks: {{debian: {{version: '1', non-free: true, environment: {{HAS_{title}: 'yes'}}}}}}}}\n"
        )
    };
    desk.write(
        ".config/gpack/profiles/toolchains.yaml",
        toolchain("cuda", "CUDA", "sm_86") + &toolchain("hip", "HIP", "gfx90a"),
    );
    desk.write(
        "tongs-1.0/FindCUDAToolkit.cmake",
        "if(NOT DEFINED ENV{HAS_CUDA})\nmessage(FATAL_ERROR \"no compiler\")\nendif()\n",
    );
    desk
}

#[test]
fn a_toolchain_goes_with_the_part_that_it_came_for() {
    let desk = plain_gpu_desk();
    desk.append(
        "tongs-1.0/CMakeLists.txt",
        "set(CMAKE_MODULE_PATH ${CMAKE_SOURCE_DIR})\noption(TONGS_GILDED \"\" ON)\nif(TONGS_GILDED)\n\
         find_package(CUDAToolkit REQUIRED)\nfind_package(Unheard REQUIRED)\nendif()\n",
    );
    desk.gpack("emit tongs-1.0 --out out").exits(0).says("-DTONGS_GILDED=OFF");
    assert!(desk.read("out/debian/control").contains("Package: libtongs1\nArchitecture: any\n"));
    assert!(!desk.read("out/debian/rules").contains("CUDA"));
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_toolchain_comes_when_its_module_stops_or_its_command_or_header_is_used() {
    let desk = plain_gpu_desk();
    desk.write(
        "tongs-1.0/FindCUDA.cmake",
        "set(CUDA_FOUND $ENV{HAS_CUDA} \"\")\nif(CUDA_FOUND)\nmacro(cuda_add_library)\nendmacro()\nendif()\n",
    );
    desk.append(
        "tongs-1.0/CMakeLists.txt",
        "set(CMAKE_MODULE_PATH ${CMAKE_SOURCE_DIR})\nfind_package(CUDAToolkit REQUIRED)\n\
         set(CUDA_ARCH_LIST 3.5 \"35-real;90\")\nset(WIDTH 35)\nadd_custom_target(kernel ALL echo nvcc -arch=sm_35 -code=sm_90)\n\
         set(CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})\nadd_custom_target(host ALL echo nvcc -ccbin ${CMAKE_CXX_COMPILER} -c)\n",
    );
    desk.gpack("emit tongs-1.0 --out out").exits(0).says("added the CUDA toolchain");
    assert!(desk.read("out/debian/control").contains("Package: libtongs1\nArchitecture: amd64\n"));
    let patch = desk.read("out/debian/patches/gpack-cuda-architectures.patch");
    assert!(patch.contains("+set(CUDA_ARCH_LIST 8.6 \"86-real;90\")\n set(WIDTH 35)\n"), "{patch}");
    assert!(patch.contains("+add_custom_target(kernel ALL echo nvcc -arch=sm_86 -code=sm_90)"), "{patch}");
    let patch = desk.read("out/debian/patches/gpack-host-compiler.patch");
    assert!(
        patch.contains("+# set(CUDA_HOST_COMPILER") && patch.contains("+add_custom_target(host ALL echo nvcc  -c)"),
        "{patch}"
    );
    desk.replace("tongs-1.0/CMakeLists.txt", "-ccbin ${CMAKE_CXX_COMPILER}", "-ccbin /usr/bin/gcc-6");
    assert!(!desk.read("out/debian/rules").contains("RUNTIME_LIBRARY"));
    desk.append("tongs-1.0/CMakeLists.txt", "add_custom_target(link ALL echo -lcudart_static)\n");
    desk.gpack("emit tongs-1.0 --out older").exits(0);
    assert!(desk.read("older/debian/rules").contains("-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared"));
    assert!(desk.read("older/debian/patches/gpack-host-compiler.patch").contains("echo nvcc  -c)"));
    let toolchains = ".config/gpack/profiles/toolchains.yaml";
    desk.replace(toolchains, "sdks: {", "sdks: {fedora: {version: '1', environment: {CUDACXX: /opt/nvcc}}, ");
    desk.gpack("plan tongs-1.0 --distro fedora").exits(2).says("cuda cannot be configured in a Debian root");

    desk.replace(
        "tongs-1.0/CMakeLists.txt",
        "find_package(CUDAToolkit REQUIRED)",
        "find_package(CUDA)\ncuda_add_library()",
    );
    desk.append("tongs-1.0/tongs.cpp", "#include <hip/hip_runtime.h>\n");
    desk.gpack("plan tongs-1.0").exits(0).says("added the CUDA toolchain").says("-DCMAKE_CXX_COMPILER=g++");
}

#[test]
fn a_trial_sees_the_hosts_driver_and_none_of_its_other_libraries() {
    let desk = Desk::new();
    desk.write("libcuda.so.580", "driver\n");
    let path = desk.path("libcuda.so.580").display().to_string();
    let libraries = ["libcuda.so.1", "libcudart.so.13", "libz.so.1"].map(|name| (name.to_owned(), path.clone()));
    let arguments = gpack::root::gpu::arguments(&["nvidia3".into(), "sda".into()], &libraries.into());
    assert!(arguments.contains(&"/dev/nvidia3".into()) && !arguments.contains(&"/dev/sda".into()));
    let mut sandbox = std::process::Command::new("bwrap");
    sandbox.args(["--ro-bind", "/", "/", "--tmpfs", "/tmp"]).args(arguments);
    let seen = crate::support::run(sandbox.args(["sh", "-c", "cd $LD_LIBRARY_PATH; ls; cat *"])).exits(0).out;
    assert_eq!(seen, "libcuda.so.1\ndriver\n");
}

#[test]
fn cuda_stays_on_where_a_target_has_no_other_sources() {
    let desk = plain_gpu_desk();
    desk.write("tongs-1.0/heat.cu", "int main() {}\n");
    desk.append(
        "tongs-1.0/CMakeLists.txt",
        "option(USE_CUDA \"\" ON)\nadd_executable(heat heat.cu)\nif(USE_CUDA AND DEFINED ENV{HAS_CUDA})\n\
         set_source_files_properties(heat.cu PROPERTIES LANGUAGE CXX)\nendif()\n",
    );
    desk.gpack("plan tongs-1.0").exits(0).says("added the CUDA toolchain");
}

#[test]
fn a_list_of_architectures_stays_one_property() {
    let desk = plain_gpu_desk();
    desk.sh("sed -i \"1s/sm_86/'sm_80 sm_86 sm_90'/g\" .config/gpack/profiles/toolchains.yaml");
    desk.append(
        "tongs-1.0/CMakeLists.txt",
        "set(CMAKE_MODULE_PATH ${CMAKE_SOURCE_DIR})\nfind_package(CUDAToolkit REQUIRED)\nset(GPUS 80 86 90)\n\
         set_target_properties(tongs PROPERTIES FOLDER hot\n  CUDA_ARCHITECTURES ${GPUS})\n",
    );
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    assert!(desk.read("out/debian/patches/gpack-quotes.patch").contains("+  CUDA_ARCHITECTURES \"${GPUS}\")"));
}
