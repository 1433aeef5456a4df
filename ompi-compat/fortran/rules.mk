# The companion libraries. Fortran's entry points are in libmpi, so these hold only the modules' own code and data.

companions = $(built)/companions
companion_names = $(fortran_libs:-l%=lib%) libmpi_cxx
companion_files = $(companion_names:=.so.40) $(fortran_libs:-l%=lib%.a)
fortran_modules = $(if $(HAVE_GFORTRAN),$(addsuffix .mod,mpi mpi_ext mpi_types mpi_f08 mpi_f08_ext mpi_f08_types))
products += $(addprefix $(companions)/,$(companion_files))

# The generator leaves an unchanged file alone, so a module is compiled only when it changes.
$(abi)/mpi.h $(abi)/mpi_types.f90 $(abi)/mpi.f90 $(abi)/mpi_f08.f90: $(built)/stamp ;

$(companions)/%.o: $(abi)/%.f90
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(FC) -c -fPIC -O2 -ffree-line-length-none $(FCFLAGS) -J $(@D) -o $@ $<

$(companions)/mpi.o $(companions)/mpi_f08.o: $(companions)/mpi_types.o

$(companions)/empty.o:
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(CC) -c -x c -o $@ /dev/null

$(companions)/cxx.o: ompi-compat/cxx/bindings.c $(abi)/mpi.h
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(CC) -c -fPIC -Wall -Wextra $(CFLAGS) -I$(abi) -o $@ $<

# Open MPI 4.1 has the types in mpi_f08_types, and a second name for each predefined handle.
$(companions)/old_names.ld: $(companions)/mpi_types.o $(companions)/mpi_f08.o
	$(AM_V_GEN)$(READELF) -sW $^ | awk '$$5 == "GLOBAL" && $$7 != "UND" { old = $$8 } old && \
		(gsub(/_mpi_types_/, "_mpi_f08_types_", old) || sub(/^__mpi_f08_types_MOD_mpi/, "ompi_f08_mpi", old)) \
		{ sub(/_t$$/, "", old); print old " = " $$8 ";" } { old = "" }' >$@

holds = $(addprefix $(companions)/,$(1).so.40 $(1).a): $(addprefix $(companions)/,$(or $(2),empty.o))
$(eval $(call holds,libmpi_mpifh))
$(eval $(call holds,libmpi_usempi_ignore_tkr,$(if $(HAVE_GFORTRAN),mpi_types.o mpi.o)))
$(eval $(call holds,libmpi_usempif08,$(if $(HAVE_GFORTRAN),mpi_types.o mpi_f08.o old_names.ld)))
$(eval $(call holds,libmpi_cxx,cxx.o))

# A program may name only a companion, which then brings libmpi.
$(companions)/%.so.40: $(built)/$(soname)
	$(AM_V_GEN)$(CC) -shared $(LDFLAGS) -Wl,-soname,$(@F),-z,defs,--no-as-needed,-rpath,'$$ORIGIN' -o $@ $^

$(companions)/%.a:
	$(AM_V_GEN)rm -f $@ && $(AR) rcs $@ $(filter %.o,$^)

companion_links = $(foreach name,$(companion_names),$(name).so=$(name).so.40 oxmpi/$(name).so.40=../$(name).so.40)

.PHONY: install-fortran uninstall-fortran check-fortran-clients benchmark-fortran
install-fortran: $(addprefix $(companions)/,$(companion_files))
	$(call put,$(INSTALL_DATA),$(includedir),abi/mpif.h abi/mpif-ext.h)
	$(call put,$(INSTALL_DATA),$(libdir),$(addprefix companions/,$(filter %.a,$(companion_files)) $(fortran_modules)))
	$(call put,$(INSTALL_PROGRAM),$(libdir),$(addprefix companions/,$(filter %.40,$(companion_files))))
	$(AM_V_at)$(MKDIR_P) '$(DESTDIR)$(libdir)/oxmpi' && $(call link_all,$(libdir),$(companion_links))

uninstall-fortran:
	rm -f $(call in_folder,$(libdir),$(companion_files) $(fortran_modules) $(companion_links)) \
		$(call in_folder,$(includedir),mpif.h mpif-ext.h)

check-fortran-clients: stage
	MPI_BIN='$(staged_bin)' $(srcdir)/test/suites/fortran-clients target/fortran-clients

benchmark-fortran: stage
	'$(staged_bin)/mpicc' -O2 -Wall -Wextra -c $(srcdir)/bench/call_cost.c -o stage/call_cost.o
	'$(staged_bin)/mpifort' -O2 -DF08 -c $(srcdir)/bench/call_cost.F90 -o stage/call_cost_f08.o
	'$(staged_bin)/mpifort' -O2 $(srcdir)/bench/call_cost.F90 stage/call_cost.o stage/call_cost_f08.o -o stage/call_cost
	'$(staged_bin)/mpirun' -n 1 stage/call_cost
