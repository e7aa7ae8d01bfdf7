# COPR's "make srpm" method calls this. Written by `gpack init`.

# Paths go through the environment, so that neither make nor the shell reads them as code.
export GPACK_MAKEFILE := $(strip $(MAKEFILE_LIST))
export GPACK_OUTDIR := $(value outdir)
unexport outdir spec

.PHONY: srpm
srpm:
	bash "$$(dirname "$$GPACK_MAKEFILE")/../.gpack/pipeline" srpm "$$GPACK_OUTDIR"
