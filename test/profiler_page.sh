#!/usr/bin/env bash
# In a browser, the profile's script runs to its end, and names from the program stay text.
# shellcheck source=support/check.bash
. "$(dirname "$0")/support/check.bash"
mpicc "${strict[@]}" -pthread "$support/profiled.c" -o '<b>'
mpirun -n 3 --profile-page page.html './<b>' traffic '</script><!--<img src=x>&amp; @DATA@ @SCRIPT@ \"' 2>/dev/null
same "$(grep -A 1 'id="data"' page.html | tail -n 1 | grep -c '<')" 0

command -v chromium >/dev/null || { echo "chromium is needed" && exit 77; }
flags=(--headless --disable-{gpu,quic,background-networking,component-update,sync} --no-first-run --user-data-dir=browser)
[ "$EUID" != 0 ] || flags+=(--no-sandbox)
# This canvas is the last that the script draws.
chromium "${flags[@]}" --dump-dom "file://$PWD/page.html" >shown 2>/dev/null
contains "$(<shown)" '<canvas id="sizes" width='
contains "$(<shown)" '<td>MPI_Sendrecv</td><td>9</td><td>33 B</td>'
contains "$(<shown)" '>MPI profile of ./&lt;b&gt; traffic &lt;/script&gt;&lt;!--&lt;img src=x&gt;&amp;amp; @DATA@ @SCRIPT@ \"</h1>'
same "$(grep -cE '<(b|img)\b' shown)" 0
