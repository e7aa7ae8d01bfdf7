# The targets of --distro. A distribution's first release is its default.
debian:
  format: deb
  releases:
    # A revision below 1 lets the archive's own package of the same release take over.
    trixie:
      aliases: ["13", stable]
      root: trixie
      backports: trixie-backports
      since: 1754697600
      revision: 1~debian13.1
      standards-version: 4.7.2
    bookworm:
      aliases: ["12", oldstable]
      root: bookworm
      since: 1686355200
      revision: 1~debian12.1
      standards-version: 4.6.2
    unstable:
      aliases: [sid]
      root: unstable
      since: 1754697600
      revision: "1"
      standards-version: 4.7.2
