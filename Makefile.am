# Cargo builds the code. This file links it under Open MPI's names, and installs it.

built = target/$(PROFILE_DIR)
abi = $(built)/abi
soname = libmpi.so.40
system_libs = -lm -ldl -lpthread
fortran_libs = -lmpi_usempif08 -lmpi_usempi_ignore_tkr -lmpi_mpifh
rust_sources := $(shell find $(srcdir)/src $(srcdir)/crates $(srcdir)/ompi-compat -type f) \
	$(addprefix $(srcdir)/,Cargo.toml Cargo.lock build.rs mpi.h.in)

# The programs find the rest of the tree from their own place, so that it can be moved.
from_bindir = $(shell realpath -ms --relative-to='$(bindir)' '$(1)')
cargo = OXMPI_LIBDIR_FROM_BINDIR='$(call from_bindir,$(libdir))' $(CARGO) $(1) --locked --profile $(PROFILE) \
	--manifest-path $(srcdir)/Cargo.toml --target-dir target

products = $(built)/$(soname) $(built)/static/libmpi.a $(built)/mpicc $(built)/ompi.pc $(built)/ompi-fort.pc
include $(srcdir)/ompi-compat/fortran/rules.mk
all-local: $(products)

$(built)/stamp: $(rust_sources) Makefile
	$(AM_V_at)$(call cargo,rustc) --package oxmpi --lib --crate-type staticlib -- $(RUSTC_FLAGS)
	$(AM_V_at)$(call cargo,build) --package oxmpi-launcher
	$(AM_V_at)touch $@

# One object in which MPI_x is a weak alias of PMPI_x, and no symbol of Rust's is visible.
# Weak references from code that ld dropped must go too, or objcopy would make them strong.
$(built)/libmpi.o: $(built)/stamp
	$(AM_V_GEN)$(LD) -r --gc-sections --force-group-allocation -o $@.all $(abi)/libmpi.ld $(built)/libmpi.a
	$(AM_V_at)$(READELF) -sW $@.all >$@.symbols
	$(AM_V_at)awk '$$7 == "UND" { print $$8 }' $@.symbols >$@.undefined
	$(AM_V_at)$(OBJCOPY) --keep-global-symbols=$(abi)/global.txt --weaken-symbols=$(abi)/weak.txt \
		--strip-unneeded-symbols=$@.undefined -R .llvmbc -R .llvmcmd $@.all $@

$(built)/$(soname): $(built)/libmpi.o
	$(AM_V_GEN)$(CC) -shared $(LDFLAGS) -Wl,-soname,$(soname),-z,defs,-z,noexecstack,--as-needed -o $@ $< $(system_libs)

$(built)/static/libmpi.a: $(built)/libmpi.o
	$(AM_V_GEN)$(MKDIR_P) $(@D) && rm -f $@ && $(AR) rcs $@ $<

substitute = $(MKDIR_P) $(@D) && sed -e 's|[@]CC@|$(firstword $(CC))|; s|[@]CXX@|$(firstword $(CXX))|' \
	-e 's|[@]FC@|$(firstword $(FC))|; s|[@]FORTRAN_LIBS@|$(fortran_libs)|' \
	-e 's|[@]VERSION@|$(VERSION)|; s|[@]SYSTEM_LIBS@|$(system_libs)|' \
	-e 's|[@]libdir@|$(libdir)|; s|[@]includedir@|$(includedir)|; s|[@]prefix@|$(prefix)|' \
	-e 's|[@]TO_LIB@|$(call from_bindir,$(libdir))|; s|[@]TO_INCLUDE@|$(call from_bindir,$(includedir))|' $< >$@

$(built)/mpicc: ompi-compat/wrapper.in Makefile
	$(AM_V_GEN)$(substitute)

$(built)/%.pc: ompi-compat/%.pc.in Makefile
	$(AM_V_GEN)$(substitute)

include_HEADERS = ompi-compat/mpi-ext.h

# Symbolic links, as LINK=TARGET.
bin_links = $(addsuffix =mpicc,mpicxx mpic++ mpiCC mpifort mpif77 mpif90) mpiexec=mpirun
lib_links = libmpi.so=$(soname) oxmpi/$(soname)=../$(soname) oxmpi/libmpi.so=../$(soname) \
	$(foreach name,ompi-c ompi-cxx mpi-c mpi-cxx,pkgconfig/$(name).pc=ompi.pc) \
	$(foreach name,ompi-f77 ompi-f90 mpi-fort,pkgconfig/$(name).pc=ompi-fort.pc)
link_all = cd '$(DESTDIR)$(1)' && for pair in $(2); do rm -f $${pair%=*} && $(LN_S) $${pair\#*=} $${pair%=*} || exit; done
in_folder = $(foreach pair,$(2),'$(DESTDIR)$(1)/$(firstword $(subst =, ,$(pair)))')

install-exec-local: $(products) install-fortran
	$(MKDIR_P) $(call in_folder,$(libdir),pkgconfig oxmpi openmpi) '$(DESTDIR)$(bindir)' '$(DESTDIR)$(includedir)'
	$(INSTALL_PROGRAM) $(built)/mpirun '$(DESTDIR)$(bindir)'
	$(INSTALL_SCRIPT) $(built)/mpicc '$(DESTDIR)$(bindir)'
	$(INSTALL_PROGRAM) $(built)/$(soname) '$(DESTDIR)$(libdir)'
	$(INSTALL_DATA) $(built)/static/libmpi.a '$(DESTDIR)$(libdir)'
	$(INSTALL_DATA) $(built)/ompi.pc $(built)/ompi-fort.pc '$(DESTDIR)$(libdir)/pkgconfig'
	$(INSTALL_DATA) $(abi)/mpi.h '$(DESTDIR)$(includedir)'
	$(AM_V_at)$(call link_all,$(bindir),$(bin_links))
	$(AM_V_at)$(call link_all,$(libdir),$(lib_links))

uninstall-local: uninstall-fortran
	rm -f $(call in_folder,$(bindir),mpirun mpicc $(bin_links)) $(call in_folder,$(includedir),mpi.h) \
		$(call in_folder,$(libdir),$(soname) libmpi.a pkgconfig/ompi.pc pkgconfig/ompi-fort.pc $(lib_links))
	-rmdir $(call in_folder,$(libdir),oxmpi openmpi)

# A private installation, for the tests. `make check TESTS_MATCHING=p2p` runs some of them.
staged_bin = $(abs_builddir)/stage$(bindir)
.PHONY: stage example benchmark check-mpi4py
stage: all
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) --silent install DESTDIR='$(abs_builddir)/stage'

example: stage
	'$(staged_bin)/mpicc' $(srcdir)/examples/pi.c -o stage/pi
	'$(staged_bin)/mpirun' -n 4 stage/pi

check-local: stage
	$(if $(TESTS_MATCHING),,$(CARGO) test --locked --workspace --quiet --manifest-path $(srcdir)/Cargo.toml --target-dir target)
	MPI_BIN='$(staged_bin)' $(srcdir)/test/run $(TESTS_MATCHING)

check-mpi4py: stage
	MPI_BIN='$(staged_bin)' $(srcdir)/test/suites/mpi4py target/mpi4py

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
