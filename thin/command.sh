# Starts a user's command or shell, once sudo has let it, and says its process ids.
# It is sent as one line, less comments: see oneLine in line.go.
#
# Arguments: how to start it; "apart" if stderr is a stream of its own; the command, escaped for printf %b.
case $SHELL in "" | */nologin | */false | */true) SHELL=/bin/sh ;; esac
line=$(printf %b "$3")
[ "$1" = login ] || [ ! -t 0 ] || stty raw -echo -iexten
[ "$2" != apart ] || printf "%s-says ready\n" "$0" >&2
printf "%s-says ready %s %s\n" "$0" $$ $PPID

[ "$1" != sh ] || exec /bin/sh -c "$line"
if [ "$1" = login ]; then
	cd 2>/dev/null
	exec "$SHELL" -l
fi

# The controller says go once it has the ids, so no command starts that it could not end.
read -r go || exit
[ "$1" = framed ] || exec "$SHELL" -c "$line"

# A terminal cannot pass on the end of the input, so that comes in escaped lines, and an empty one ends it.
# The reader is in the background so that the command need not wait for it.
unframe() {
	while IFS= read -r piece && [ -n "$piece" ] && printf %b "$piece"; do
		continue
	done
}
exec 3<&0
(unframe <&3 2>/dev/null &) | "$SHELL" -c "$line" 3<&-
