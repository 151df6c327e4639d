declare_app() {
	cat >/etc/init.d/app <<-'END'
		#!/bin/sh
		### BEGIN INIT INFO
		# Provides: app
		# Default-Start: 2 3 4 5
		# Default-Stop: 0 1 6
		### END INIT INFO
		case $1 in
		start) start-stop-daemon --start --oknodo --background --make-pidfile --pidfile /run/app.pid --startas /usr/local/bin/app ;;
		stop) start-stop-daemon --stop --oknodo --retry 5 --pidfile /run/app.pid ;;
		restart) $0 stop && $0 start ;;
		reload | force-reload) /usr/local/bin/app-reload ;;
		status) start-stop-daemon --status --pidfile /run/app.pid ;;
		esac
	END
	chmod +x /etc/init.d/app
}

starts_at_boot() { ls /etc/rc2.d/S??app >/dev/null 2>&1; }
