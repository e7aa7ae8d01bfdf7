# Optional dependencies that are added whenever upstream looks for them. Without these, a build
# tends to fail late, or to lose its manual pages or its linear algebra.
[asciidoctor, blas, help2man, lapack, pandoc, pkg-config, python, rst2man, scdoc]
