# Debian's start-stop-daemon is not OpenRC's, so the script itself leaves the record by which OpenRC notices a crash.
declare_app() {
	cat >/etc/init.d/app <<-'END'
		#!/sbin/openrc-run
		extra_started_commands=reload
		start() {
		start-stop-daemon --start --background --make-pidfile --pidfile /run/app.pid --startas /usr/local/bin/app
		mkdir -p /run/openrc/daemons/app
		printf 'exec=/bin/sleep\npidfile=/run/app.pid\n' >/run/openrc/daemons/app/001
		}
		stop() { start-stop-daemon --stop --retry 5 --pidfile /run/app.pid; }
		reload() { /usr/local/bin/app-reload; }
	END
	chmod +x /etc/init.d/app
}

starts_at_boot() { ls /etc/runlevels/*/app >/dev/null 2>&1; }
