unit() {
	name=$1
	shift
	printf '%s\n' "$@" >/etc/systemd/system/$name
}

declare_app() {
	unit app.service '[Unit]' StartLimitIntervalSec=0 '[Service]' ExecStart=/usr/local/bin/app ExecReload=/usr/local/bin/app-reload \
		'[Install]' WantedBy=multi-user.target
}

starts_at_boot() { systemctl is-enabled -q app; }
