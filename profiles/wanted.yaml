# Optional dependencies that are added whenever upstream looks for them. Without these, a build
# tends to fail late, or to lose its manual pages.
[asciidoctor, help2man, pandoc, pkg-config, python, rst2man, scdoc]
