# Cargo builds the code. This file links it under Open MPI's names, and installs it.

built = target/$(PROFILE_DIR)
abi = $(built)/abi
standard = $(built)/standard_abi
soname = libmpi.so.40
standard_soname = libmpi_abi.so.1
system_libs = -lm -ldl -lpthread
fortran_libs = -lmpi_usempif08 -lmpi_usempi_ignore_tkr -lmpi_mpifh
rust_sources := $(shell find $(srcdir)/src $(srcdir)/crates $(srcdir)/ompi-compat -type f) \
	$(addprefix $(srcdir)/,Cargo.toml Cargo.lock build.rs mpi.h.in)

# The programs find the rest of the tree from their own place, so that it can be moved.
way = $(shell realpath -ms --relative-to='$(1)' '$(2)')
from_bindir = $(call way,$(bindir),$(1))
cargo = OXMPI_LIBDIR_FROM_BINDIR='$(call from_bindir,$(libdir))' \
	OXMPI_SYSCONFDIR_FROM_BINDIR='$(call from_bindir,$(sysconfdir))' \
	OXMPI_BINDIR_FROM_LIBDIR='$(call way,$(libdir),$(bindir))' \
	$(CARGO) $(1) --locked --profile $(PROFILE) --manifest-path $(srcdir)/Cargo.toml --target-dir target
compile_library = $(call cargo,rustc) --package oxmpi --lib --crate-type staticlib $(2) -- -C force-unwind-tables $(RUSTC_FLAGS) && \
	ln -f $(built)/libmpi.a $(1)

compiled = mpirun ompi_info
scripts = mpicc oxmpi-exec
private = redirect.so oxmpi-topology liboxmpi_profiler.so
shared = $(soname) $(standard_soname)
static = libmpi.a libmpi_abi.a
packages = ompi.pc ompi-fort.pc ompi-abi.pc
pages = $(addsuffix .1,$(compiled) $(scripts))
products = $(addprefix $(built)/,$(scripts) $(shared) $(addprefix static/,$(static)) $(packages) $(pages) redirect.so)
include $(srcdir)/ompi-compat/fortran/rules.mk
all-local: $(products)

$(built)/stamp: $(rust_sources) Makefile
	$(AM_V_at)$(call compile_library,$(abi))
	$(AM_V_at)$(call compile_library,$(standard),--features standard-abi)
	$(AM_V_at)touch $@

$(built)/programs.stamp: $(built)/stamp
	$(AM_V_at)$(call cargo,build) --package oxmpi-launcher --package oxmpi-info --package oxmpi-topology
	$(AM_V_at)$(call cargo,build) --package oxmpi-profiler
	$(AM_V_at)touch $@

# One object in which MPI_x is a weak alias of PMPI_x, and no symbol of Rust's is visible.
# Weak references from code that ld dropped must go too, or objcopy would make them strong.
# gfortran aligns a common block to 16 bytes, and ld warns if the library's is aligned less.
$(abi)/libmpi.o $(standard)/libmpi.o: $(built)/stamp
	$(AM_V_GEN)$(LD) -r --gc-sections --force-group-allocation -o $@.all $(@D)/libmpi.ld $(@D)/libmpi.a
	$(AM_V_at)$(READELF) -sW $@.all >$@.symbols
	$(AM_V_at)awk '$$7 == "UND" { print $$8 }' $@.symbols >$@.undefined
	$(AM_V_at)$(OBJCOPY) --keep-global-symbols=$(@D)/global.txt --weaken-symbols=$(@D)/weak.txt \
		--set-section-alignment '.bss.mpi_fortran_*=16' --strip-unneeded-symbols=$@.undefined -R .llvmbc -R .llvmcmd $@.all $@

$(built)/$(soname) $(built)/static/libmpi.a: $(abi)/libmpi.o
$(built)/$(standard_soname) $(built)/static/libmpi_abi.a: $(standard)/libmpi.o

# Functions bind within the library, which spares the loader a search for each Fortran name that a tool might define.
$(addprefix $(built)/,$(shared)):
	$(AM_V_GEN)$(CC) -shared $(LDFLAGS) -Wl,-soname,$(@F),-z,defs,-z,noexecstack,--as-needed,-Bsymbolic-functions -o $@ $^ $(system_libs)

$(addprefix $(built)/static/,$(static)):
	$(AM_V_GEN)$(MKDIR_P) $(@D) && rm -f $@ && $(AR) rcs $@ $^

$(built)/redirect.so: ompi-compat/redirect.c
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(CC) -shared -fPIC $(CFLAGS) $(LDFLAGS) -o $@ $< -ldl

substitute = $(MKDIR_P) $(@D) && sed -e 's|[@]CC@|$(firstword $(CC))|; s|[@]CXX@|$(firstword $(CXX))|' \
	-e 's|[@]FC@|$(firstword $(FC))|; s|[@]FORTRAN_LIBS@|$(fortran_libs)|' \
	-e 's|[@]VERSION@|$(VERSION)|; s|[@]SYSTEM_LIBS@|$(system_libs)|' \
	-e 's|[@]PC_TO_PREFIX@|$(call way,$(libdir)/pkgconfig,$(prefix))|; s|[@]PC_CFLAGS@|$(pc_cflags)|' \
	-e 's|[@]PC_TO_INCLUDE@|$(call way,$(libdir)/pkgconfig,$(includedir))|; s|[@]PC_LIBS@|$(pc_libs)|' \
	-e 's|[@]PREFIX_TO_BIN@|$(call way,$(prefix),$(bindir))|' \
	-e 's|[@]TO_LIB@|$(call from_bindir,$(libdir))|; s|[@]TO_INCLUDE@|$(call from_bindir,$(includedir))|' $< >$@

$(built)/mpicc: ompi-compat/wrapper.in Makefile
	$(AM_V_GEN)$(substitute) && chmod +x $@

$(built)/oxmpi-exec: ompi-compat/oxmpi-exec.in Makefile
	$(AM_V_GEN)$(substitute) && chmod +x $@

pc_cflags = -I$${includedir}$(if $(findstring -abi,$(@F)),/standard_abi)$(if $(findstring -fort,$(@F)), -I$${libdir})
pc_libs = $(if $(findstring -fort,$(@F)),$(fortran_libs) )-lmpi$(if $(findstring -abi,$(@F)),_abi)
$(built)/%.pc: ompi-compat/ompi.pc.in Makefile
	$(AM_V_GEN)$(substitute)

$(built)/%.1: ompi-compat/manual.awk $(built)/programs.stamp $(addprefix $(built)/,$(scripts))
	$(AM_V_GEN)$(built)/$* $(if $(filter mpicc,$*),-showme:help,--help) >$@.txt
	$(AM_V_at)awk -v name=$* -v version=$(VERSION) -f $< $@.txt >$@

include_HEADERS = ompi-compat/mpi-ext.h

# Symbolic links, as LINK=TARGET.
bin_links = $(addsuffix =mpicc,mpicxx mpic++ mpiCC mpifort mpif77 mpif90 mpicc_abi mpicxx_abi) mpiexec=mpirun
man_links = $(subst =,.1=,$(bin_links:=.1))
lib_links = libmpi.so=$(soname) oxmpi/$(soname)=../$(soname) oxmpi/libmpi.so=../$(soname) \
	libmpi_abi.so=$(standard_soname) $(addsuffix =../$(standard_soname),oxmpi/$(standard_soname) oxmpi/libmpi_abi.so) \
	$(foreach name,ompi-c ompi-cxx mpi-c mpi-cxx,pkgconfig/$(name).pc=ompi.pc) \
	$(foreach name,ompi-f77 ompi-f90 mpi-fort,pkgconfig/$(name).pc=ompi-fort.pc)
link_all = cd '$(DESTDIR)$(1)' && for pair in $(2); do rm -f $${pair%=*} && $(LN_S) $${pair\#*=} $${pair%=*} || exit; done
in_folder = $(foreach pair,$(2),'$(DESTDIR)$(1)/$(firstword $(subst =, ,$(pair)))')
put = $(MKDIR_P) '$(DESTDIR)$(2)' && $(1) $(addprefix $(built)/,$(3)) '$(DESTDIR)$(2)'

install-exec-local: $(products) install-fortran
	$(call put,$(INSTALL_PROGRAM),$(bindir),$(compiled))
	$(call put,$(INSTALL_SCRIPT),$(bindir),$(scripts))
	$(call put,$(INSTALL_PROGRAM),$(libdir),$(shared))
	$(call put,$(INSTALL_PROGRAM),$(libdir)/oxmpi,$(private))
	$(call put,$(INSTALL_DATA),$(libdir),$(addprefix static/,$(static)))
	$(call put,$(INSTALL_DATA),$(libdir)/pkgconfig,$(packages))
	$(call put,$(INSTALL_DATA),$(includedir),abi/mpi.h)
	$(call put,$(INSTALL_DATA),$(includedir)/standard_abi,standard_abi/mpi.h)
	$(call put,$(INSTALL_DATA),$(mandir)/man1,$(pages))
	$(MKDIR_P) '$(DESTDIR)$(libdir)/openmpi'
	$(AM_V_at)$(call link_all,$(bindir),$(bin_links))
	$(AM_V_at)$(call link_all,$(libdir),$(lib_links))
	$(AM_V_at)$(call link_all,$(mandir)/man1,$(man_links))

uninstall-local: uninstall-fortran
	rm -f $(call in_folder,$(bindir),$(compiled) $(scripts) $(bin_links)) \
		$(call in_folder,$(libdir),$(shared) $(static) $(addprefix pkgconfig/,$(packages)) $(addprefix oxmpi/,$(private)) $(lib_links)) \
		$(call in_folder,$(includedir),mpi.h standard_abi/mpi.h) $(call in_folder,$(mandir)/man1,$(pages) $(man_links))
	-rmdir $(call in_folder,$(libdir),oxmpi openmpi) $(call in_folder,$(includedir),standard_abi)

# A private installation, for the tests. `make check TESTS_MATCHING=p2p` runs some of them.
staged_bin = $(abs_builddir)/stage$(bindir)
.PHONY: stage example benchmark check-mpi4py check-aarch64 check-clusters check-kills check-clients check-standard-abi check-installing
stage: all
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) --silent install DESTDIR='$(abs_builddir)/stage'

example: stage
	'$(staged_bin)/mpicc' $(srcdir)/examples/pi.c -o stage/pi
	'$(staged_bin)/mpirun' -n 4 stage/pi

check-local: stage
	$(if $(TESTS_MATCHING),,$(CARGO) test --locked --workspace --quiet --manifest-path $(srcdir)/Cargo.toml --target-dir target)
	MPI_BIN='$(staged_bin)' TEST_NETWORKS='tcp $(OFI)' $(srcdir)/test/run $(TESTS_MATCHING)
	$(if $(TESTS_MATCHING),,MPI_BIN='$(staged_bin)' $(srcdir)/test/suites/across-hosts || test $$? = 77)

# It needs root, slurm-wlm and munge.
check-clusters: stage
	MPI_BIN='$(staged_bin)' $(srcdir)/test/suites/slurm
	MPI_BIN='$(staged_bin)' $(srcdir)/test/suites/many-hosts

check-kills: stage
	MPI_BIN='$(staged_bin)' $(srcdir)/test/suites/kills

check-mpi4py: stage
	MPI_BIN='$(staged_bin)' $(srcdir)/test/suites/mpi4py target/mpi4py

check-aarch64 check-clients check-standard-abi: stage
	MPI_BIN='$(staged_bin)' $(srcdir)/test/suites/$(@:check-%=%) target/$(@:check-%=%)

check-installing: distcheck
	$(srcdir)/test/suites/installing $(distdir).tar.gz

# It needs root, for a network namespace, and an otherwise idle machine.
compare = $(srcdir)/bench/compare.py --prefix '$(abs_builddir)/stage$(prefix)'
benchmark: stage
	$(srcdir)/bench/install-peers
	$(compare)
	$(compare) more more-threads sweep --limit 300 --plot curves.svg

clean-local:
	rm -rf target stage

EXTRA_DIST = autogen.sh bench build.rs Cargo.lock Cargo.toml CHANGELOG.md crates docs examples LICENSE mpi.h.in \
	ompi-compat README.md ruff.toml rustfmt.toml setup src test
