# Turns a program's --help into its manual page: awk -v name=PROGRAM -v version=VERSION -f manual.awk
{ gsub(/\\/, "\\e"); gsub(/-/, "\\-") }
NR == 1 { printf ".TH %s 1 \"\" \"oxmpi %s\"\n.SH NAME\n%s \\- %s\n", toupper(name), version, name, $0; next }
NF == 0 { next }
sub(/^Usage: /, "") { print ".SH SYNOPSIS\n" $0; listing = 0; next }
/^[A-Z].*:$/ { print ".SH " toupper(substr($0, 1, length - 1)); listing = 1; next }
# In a list, two spaces part a term from its meaning, which may also start on the next line.
listing && sub(/^          +/, "") { print "\\&" $0; next }
listing && sub(/^ +/, "") { sub(/  +/, "\n\\\\\\&"); print ".TP\n.B " $0; next }
{ print (/^ / ? ".br" : ".PP") "\n\\&" $0 }
