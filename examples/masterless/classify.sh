# A node classifier: it gets a host's id and prints that host's states.
case $1 in
  web*) echo 'classes: [app]' ;;
  *) echo 'classes: []' ;;
esac
