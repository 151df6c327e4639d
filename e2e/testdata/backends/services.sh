# The service of the suite. The back end's own script comes before this one and defines:
#   declare_app      make /usr/local/bin/app the service "app", whose reload copies its configuration too
#   starts_at_boot   succeed if that service is enabled
setup() {
	echo one >/etc/app.conf
	cat >/usr/local/bin/app <<-'END'
		#!/bin/sh
		echo "start $(cat /etc/app.conf)" >>/run/app.events
		if grep -q bad /etc/app.conf; then sleep 0.2; echo 'line 1 of app.conf is wrong'; exit 1; fi
		echo $$ >/run/app.pid
		exec sleep 900
	END
	printf '#!/bin/sh\necho "reload $(cat /etc/app.conf)" >>/run/app.events\n' >/usr/local/bin/app-reload
	chmod +x /usr/local/bin/app /usr/local/bin/app-reload
	declare_app
}

# Prints and forgets what the service has done, and then how it is.
report() {
	[ ! -e /run/app.events ] || { cat /run/app.events; rm /run/app.events; }
	if kill -0 "$(cat /run/app.pid)" 2>/dev/null; then printf running; else printf stopped; fi 2>/dev/null
	if starts_at_boot; then echo ' enabled'; else echo ' disabled'; fi
}
