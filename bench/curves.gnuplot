# Draws the sweep: gnuplot -c curves.gnuplot TABLE NAMES. A row has an operation, a size, and a time for each name.
set terminal svg size 1200,420 font "sans,13" background "white"
set multiplot layout 1,3
set logscale xy
set xrange [1:3e8]
set xtics ("1" 1, "32" 32, "1K" 1024, "32K" 32768, "1M" 2**20, "32M" 2**25)
set format y "%g"
set grid
set key top left
set xlabel "bytes"
set ylabel "microseconds"
do for [operation in "pingpong bcast allreduce"] {
    set title operation
    plot for [i = 1:words(ARG2)] "< grep '^".operation." ' '".ARG1."'" using 2:(column(i + 2)) \
        with lines linewidth (word(ARG2, i) eq "ours" ? 3 : 1.3) linetype (word(ARG2, i) eq "ours" ? 8 : i) \
        title (word(ARG2, i) eq "ours" ? "oxmpi" : word(ARG2, i))
}
unset multiplot
