#!/usr/bin/env bash
# ompi_info, and the other places where tools read who we are.
# shellcheck source=support/check.bash
. "$(dirname "$0")/support/check.bash"

for text in "$(ompi_info --version)" "$(ompi_info)" "$(mpirun --version)" "$(mpifort --showme:version)"; do
    contains "$text" "Open MPI"
    contains "$text" oxmpi
    same "$(grep -oE '[0-9]+\.[0-9]+\.[0-9]+' <<<"$text" | sed -n 1p)" 5.0.11
done
contains "$(ompi_info)" "MCA btl: tcp ("
same "$(ompi_info --path libdir --parsable)" "path:libdir:$libdir"

mkdir .openmpi && echo 'btl_vader_single_copy_mechanism = none' >.openmpi/mca-params.conf
HOME=$PWD OMPI_MCA_btl=^tcp OMPI_MCA_mpi_built_with_cuda_support=true ompi_info -all --parsable --level 9 >all
while read -r line; do
    grep -qxF "$line" all || fail "no line is $line"
done <<LINES
ompi:version:full:5.0.11
mca:mpi:base:param:mpi_built_with_cuda_support:value:false
mca:btl:base:param:btl:value:^tcp
mca:btl:base:param:btl:source:environment (OMPI_MCA_btl)
mca:btl:sm:param:btl_sm_single_copy_mechanism:value:none
mca:btl:sm:param:btl_sm_single_copy_mechanism:default:cma
mca:btl:sm:param:btl_sm_single_copy_mechanism:source:file ($PWD/.openmpi/mca-params.conf)
mca:plm:base:param:plm_rsh_agent:source:default
LINES
same "$(grep -c ':help:.' all)" "$(ompi_info --all | grep -c ': parameter "')"

contains "$(ompi_info --param btl tcp)" '"btl_tcp_if_include"'
same "$(ompi_info --param btl tcp | grep -c btl_sm)" 0
exits 2 ompi_info --nonsense
exits 1 bash -c 'ompi_info >/dev/full'
