# The targets of --distro. A distribution's first release is its default.
debian:
  format: deb
  title: Debian
  releases:
    # A revision below 1 lets the archive's own package of the same release take over.
    trixie:
      aliases: ["13", stable]
      root: trixie
      backports: trixie-backports
      since: 1754697600
      revision: 1~debian13
      standards-version: 4.7.2
    bookworm:
      aliases: ["12", oldstable]
      root: bookworm
      since: 1686355200
      revision: 1~debian12
      standards-version: 4.6.2
    unstable:
      aliases: [sid]
      root: unstable
      since: 1754697600
      revision: "1"
      standards-version: 4.7.2

# These are configured and rehearsed in a Debian root, unless the host can build them. An archive takes
# each version once, so the suffix tells the series apart, in a form that sorts in their order.
ubuntu:
  format: deb
  title: Ubuntu
  like: debian
  releases:
    resolute:
      aliases: ["26.04"]
      root: trixie
      since: 1754697600
      revision: 1~ppa1
      suffix: ~ubuntu26.04.1
      standards-version: 4.7.2
    noble:
      aliases: ["24.04"]
      root: trixie
      since: 1754697600
      revision: 1~ppa1
      suffix: ~ubuntu24.04.1
      cmake: [3, 28]
      standards-version: 4.6.2
    jammy:
      aliases: ["22.04"]
      root: trixie
      since: 1754697600
      revision: 1~ppa1
      suffix: ~ubuntu22.04.1
      cmake: [3, 22]
      standards-version: 4.6.0

# RPM targets are configured and rehearsed in a Debian root, unless mock or the host can build them.
fedora:
  format: rpm
  title: Fedora
  rpm: &fedora-style
    condition: 0%{?fedora} || 0%{?rhel}
    compiles-python: true
    macros: fedora.macros
    build-directory: "%{_vpath_builddir}"
    source-directory-macro: _vpath_srcdir
    target-option: "--target "
    installer: sudo dnf install
  releases:
    "45": {root: trixie, since: 1754697600, revision: "1", mock: fedora-45}
    "44": {root: trixie, since: 1754697600, revision: "1", mock: fedora-44}
    "43": {root: trixie, since: 1754697600, revision: "1", mock: fedora-43}
    rawhide: {root: trixie, since: 1754697600, revision: "1", mock: fedora-rawhide}
epel:
  format: rpm
  title: EPEL
  like: fedora
  hosts: [almalinux, centos, rhel, rocky]
  rpm: *fedora-style
  releases:
    "10": {root: trixie, since: 1754697600, revision: "1", mock: alma+epel-10}
    "9": {root: trixie, since: 1754697600, revision: "1", mock: alma+epel-9}
opensuse:
  format: rpm
  title: openSUSE
  hosts: [opensuse-leap, opensuse-tumbleweed]
  rpm:
    condition: 0%{?suse_version}
    soname-packages: true
    macros: opensuse.macros
    build-directory: build
    source-directory-macro: __sourcedir
    installer: sudo zypper install --allow-unsigned-rpm
  releases:
    tumbleweed: {root: trixie, since: 1754697600, revision: "1", mock: opensuse-tumbleweed}
    "16.0": {aliases: [leap], root: trixie, since: 1754697600, revision: "1", mock: opensuse-leap-16.0}
