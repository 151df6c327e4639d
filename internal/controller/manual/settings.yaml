# The meaning of each config key and roster field. `go generate` joins this with the keys, defaults and flags that it
# finds in the source, and writes docs/reference/settings.md. An entry is a text, or has `default` and `means`.
introduction: |
  # Config keys and roster fields

  ```yaml
  # master, in the config folder
  file_roots: {base: [salt]}
  pillar_roots: {base: [pillar]}
  roster_defaults: {user: deploy, sudo: True}
  undoable: True
  ```

  This page lists every key that xssh reads from `master`, or from `minion` with `--local`, and every field of a roster entry.
  A key that has a flag may also stand in a Saltfile, and no other may. [The command line](command-line.md#config) says where
  xssh finds these files and which of them wins.

  A key of your own is accepted, since Salt's daemons or a template may read it. A key that is one letter away from one that
  matters, such as `ext_pilar`, is refused as a mistake.

sections:
  Roster fields:
    roster: true
    about: |
      These stand below a host's id in [the roster](roster.md), or in `roster_defaults` for all hosts.
    keys:
      host: {default: the id, means: The host's name or address. An IPv6 address may be in brackets.}
      port: {default: "the ssh config's, or 22", means: The port of its SSH server.}
      user: {default: "the ssh config's, or `root`", means: The user to log in as.}
      passwd: The password, for the login and for sudo.
      priv: {default: "`ssh/salt-ssh.rsa` in `pki_dir`, if it exists", means: "The private key. `agent-forwarding` means that there is no key file, and forwards nothing."}
      priv_passwd: The passphrase of that key.
      identities_only: {default: "`False`", means: Offers none of the agent's other keys.}
      timeout: {default: "`65`", means: "The seconds allowed for connecting and logging in. The default is the sum of the settings `ssh_timeout` and `timeout`."}
      ssh_options: A list of [ssh options](ssh.md#options), each as `Key=value`. Salt's inner quotes, as in `ProxyCommand="ssh -W %h:%p gate"`, are optional.
      remote_port_forwards: Forwards as `ssh -R` takes them, with commas between.
      keepalive: {default: "`True`", means: Checks that a silent connection is still alive.}
      keepalive_interval: {default: "`15`", means: The seconds between those checks.}
      keepalive_count_max: {default: "`3`", means: How many may go unanswered before the connection is closed.}
      sudo: {default: "`False`", means: "Runs states and functions through `sudo -H`. The password is sent only if sudo asks for it. `-r` uses sudo only with the flag `--sudo`."}
      sudo_user: {default: "`root`", means: The user to become.}
      tty: {default: "`False`", means: "Asks for a terminal, for a sudo that has `requiretty`."}
      thin_dir: The only folder in which to keep [the runner](runner.md#deployment).
      disable_wipe: {default: "`False`", means: "Keeps the runner on this host in spite of `--wipe`."}
      cmd_umask: {default: inherited, means: "The umask of states and their commands. It is octal only with a leading zero, as in `0027`; without one it is read as a decimal number."}
      set_path: {default: inherited, means: "The `PATH` of states and their commands, in which `$PATH` stands for the inherited one."}
      ssh_pre_flight: A script on the controller that runs on the host before the runner is uploaded. If it fails, the host fails.
      ssh_pre_flight_args: The arguments of that script.
      grains: Grains to lay over `ssh_grains` and the host's own. They are also what `-G` and `--offline` go by.
      minion_opts: Settings for this host, laid over `ssh_minion_opts`.
      mine_functions: What [the mine](mine.md) may ask of this host.
      groups: The host's [groups](roster.md#groups), as a list or as names with commas between.
      ssh_python_env: Has no effect, since the runner is not written in Python.
      winrm: Is refused, since xssh does not manage Windows.

  Config files and folders:
    about: Relative paths count from the current folder, and not from the config's.
    keys:
      config_dir: {default: "`/etc/salt`", means: "The folder of `master`, `minion` and `roster`. Set it in the Saltfile, or with `$SALT_CONFIG_DIR`."}
      default_include: {default: "`master.d/*.conf`", means: "Further config files. They are merged with each other, and beat the main file."}
      include: More config files or globs, which beat those.
      root_dir: {default: "`/`", means: "The folder below which `cachedir`, `pki_dir` and `extension_modules` lie."}
      cachedir: {default: "`/var/cache/salt/master`", means: "Holds the history, git remotes, and what xssh remembers of each host. For a user other than root, the default is a folder under `~/.cache/xssh`."}
      pki_dir: {default: "`/etc/salt/pki/master`", means: "Holds salt-ssh's key and the key of saved plans. For a user other than root, the default is `~/.salt/pki/master`."}
      id: The id of this machine with `--local`, and of the controller in an orchestration.
      grains: Grains to lay over this machine's own, with `--local`.

  Hosts and groups:
    about: See [rosters and inventory](roster.md).
    keys:
      roster: "The kinds of roster to read, with commas between: `flat`, `dir`, `sshconfig`, `sshknownhosts`, `ansible` or `terraform`."
      roster_file: {default: "`roster` in the config folder", means: "The file of the `flat`, `ansible` or `terraform` roster."}
      roster_defaults: Roster fields for every host that does not set them.
      roster_dir: {default: "`roster.d` in the config folder", means: "The folder of the `dir` roster."}
      roster_domain: A domain that the `dir` roster adds to an id to make its address.
      ssh_known_hosts_file: The file of the `sshknownhosts` roster.
      ssh_update_roster: Adds a host that was named by its address to the roster.
      ext_inventory: A list of further [sources of hosts and groups](roster.md#inventory-sources).
      nodegroups: Groups, each as a compound expression or a list of ids. Declare a group that has no hosts yet with an empty list.
      ssh_list_nodegroups: Groups for `-N` alone, each as a list of ids.
      ssh_grains: Grains to lay over each host's own.
      ssh_minion_opts: Settings for all hosts. Their templates see these in `opts` and `config.get`.
      mine_functions: What [the mine](mine.md) may ask of a host whose roster entry and pillar do not say.

  Logging in:
    about: A roster field beats the key that is its default. See [how hosts are reached](ssh.md).
    keys:
      ssh_user: The default of `user`.
      ssh_port: The default of `port`.
      ssh_passwd: The default of `passwd`.
      ssh_askpass: Asks for that password on the terminal, once.
      ssh_priv: The default of `priv`.
      ssh_priv_passwd: The default of `priv_passwd`.
      ssh_identities_only: The default of `identities_only`.
      ssh_use_home_key: Also offers `~/.ssh/id_rsa`, after the host's own key.
      ssh_key_deploy: Adds the public key to each host's `authorized_keys`.
      ssh_sudo: The default of `sudo`.
      ssh_sudo_user: The default of `sudo_user`.
      ssh_options: The default of `ssh_options`.
      ssh_remote_port_forwards: The default of `remote_port_forwards`.
      ssh_keepalive: The default of `keepalive`.
      ssh_keepalive_interval: The default of `keepalive_interval`.
      ssh_keepalive_count_max: The default of `keepalive_count_max`.
      ssh_timeout: The seconds for connecting and logging in, to which `timeout` is added.
      timeout: See `ssh_timeout`. It does not limit a run, which only the flag `--timeout` does.
      ssh_config_file: An ssh config to use in place of `~/.ssh/config` and `/etc/ssh/ssh_config`. The `sshconfig` roster reads it too.
      known_hosts_file: A file to use in place of `~/.ssh/known_hosts`, if it exists.
      ignore_host_keys: Accepts and records the key of a new host. A key that has changed is still refused.
      no_host_keys: Neither checks nor records host keys.

  Running:
    about: See [how states run](state-runs.md), [rollback](rollback.md) and [the history](history.md).
    keys:
      ssh_max_procs: {default: "`128`", means: How many hosts to work on at once. The default is lower where the limit on open files is low.}
      test: Makes every state run a dry run, unless it is given `test=False`.
      failhard: Ends a host's run at its first failed state, and a rollout at its first failed batch.
      state_queue: {default: "`False`", means: "Makes a run wait for another on the same host, where it would otherwise fail."}
      state_auto_order: Runs states in the order in which they are written.
      raw_shell: Takes the command line as a shell command.
      no_parse: The names of `KEY=VALUE` arguments whose values stay text.
      ssh_wipe: Removes the runner from the host afterwards.
      rand_thin_dir: Uploads the runner anew, and removes it afterwards.
      ssh_run_pre_flight: Runs `ssh_pre_flight` even where the runner is in place.
      undoable: {default: "`False`", means: "Saves what each state run replaces, as `--undoable` does."}
      undo_max_size: {default: "`1GiB`", means: "The most that a host keeps for rollback, for all runs together."}
      guard_login_timeout: {default: "`30`", means: "The seconds for which a host under `--guard-login` waits to hear that a new login works."}
      job_cache: {default: "`True`", means: Keeps the report of each real state run on the controller.}
      keep_jobs_seconds: {default: 90 days, means: How long those reports are kept. 0 keeps them for ever.}
      keep_jobs: The same in hours. It counts only where `keep_jobs_seconds` is not set.
      keep_jobs_size: {default: "`500M`", means: The most space that they take. 0 sets no limit.}
      jid: The run's id, as Salt's twenty digits.

  State trees and tops:
    about: See [which states a host gets](tops.md).
    keys:
      file_roots: The folders of each environment. The first folder that has a file serves it.
      fileserver_backend: Where files come from, in the order of search. The back ends are `roots` and `gitfs`.
      file_ignore_glob: Globs of paths in `file_roots` that are not served.
      file_ignore_regex: The same, as regular expressions.
      fileserver_followsymlinks: {default: "`True`", means: "Serves what a link in `file_roots` leads to, even outside the roots."}
      fileserver_ignoresymlinks: {default: "`False`", means: Leaves links out of the lists of files.}
      saltenv: The only environment to take states from.
      environment: Salt's older name for `saltenv`.
      lock_saltenv: {default: "`False`", means: "Refuses a `saltenv=` on the command line that differs from `saltenv`."}
      state_top: The name of the top file, for states and for pillar.
      state_top_saltenv: The only environment whose top file is read.
      top_file_merging_strategy: How the top files of [several environments](tops.md#several-saltenvs) are joined, which is `merge`, `same` or `merge_all`.
      default_top: Under `same`, the environment whose top file serves one that has none.
      env_order: {default: "`base`, then the config's order", means: "Which top files are read, and the order in which environments run."}
      master_tops: The [top modules](tops.md#top-modules), each with its settings.
      master_tops_first: {default: "`False`", means: Puts the SLS of top modules before those of the top files.}
      source_timeout: {default: "`60`", means: "The seconds for each call of a top module, an external pillar, gpg or a secret store, and for each git fetch."}

  Templates and Python:
    about: See [templates](templates.md) and [plug-ins](plugins.md).
    keys:
      renderer: The renderers of an SLS that has no `#!` line.
      allow_undefined: {default: "`False`", means: Lets a template use an undefined variable.}
      jinja_env: Jinja's options, such as `trim_blocks`, for all templates but SLS files.
      jinja_sls_env: The same for SLS files.
      jinja_trim_blocks: Salt's older way to set `trim_blocks` for both.
      jinja_lstrip_blocks: Salt's older way to set `lstrip_blocks` for both.
      module_dirs: Further folders of custom modules, of which the last wins. They are not sent to hosts.
      runner_dirs: Further folders of runners, beside `salt://_runners`, which wins.
      extension_modules: {default: "`extmods` in `cachedir`", means: "The folder to which `saltutil.sync_*` copies modules. Modules are also loaded from there."}
      salt_python: The Python program of an installed Salt, from which xssh borrows what it lacks.

  Pillar:
    about: See [which data a host gets](pillar.md).
    keys:
      pillar_roots: The folders of each pillar environment. If you set it, at least one of them must exist. It may have an `__env__` entry.
      pillarenv: The only environment to take pillar from. Without it all are merged, first those in `env_order`, then `base`, then the rest in the config's order.
      pillarenv_from_saltenv: {default: "`False`", means: "Makes `saltenv` set `pillarenv` too."}
      pillar_source_merging_strategy: "`recurse` merges maps key by key, and `overwrite` replaces whole top-level keys. `aggregate` joins the values that `#!yamlex` files tag `!aggregate`. `none` is `recurse` with one top file and no joined lists. `smart` is `aggregate` if `renderer` ends in `yamlex`, and otherwise `recurse`."
      pillar_merge_lists: Adds to a list the items that it lacks, where a later list would otherwise replace it.
      pillar_includes_override_sls: {default: "`False`", means: Lets an include beat the file that names it.}
      ext_pillar: A list of [external pillars](pillar.md#external-pillars), each with its settings.
      ext_pillar_first: Lets the tree beat the external pillars. Its files and `I@` targets then see their data.
      exclude_ext_pillar: The names of external pillars to skip.
      pillar: Data for every host, which the pillar tree and the external pillars beat.
      ssh_merge_pillar: {default: "`True`", means: "`False` leaves the key `pillar` out."}
      pillar_opts: Puts the config into the pillar under `master`, less its passwords and the settings of stores.
      pillar_raise_on_missing: Makes `pillar.get` without a default fail on a missing key.
      pillar_safe_render_error: {default: "`True`", means: Keeps the text of a pillar file out of its errors.}

  Secrets:
    about: See [encrypted values](pillar.md#encrypted-values) and [stores](stores.md). Any key whose value has a `driver` is an [sdb profile](stores.md#sdb).
    keys:
      age_keydir: {default: "`agekeys` in the config folder", means: "A folder of `age-keygen` files, or one such file."}
      age_recipients: {default: "the keys in `age_keydir`", means: "The public keys, or files of them, for which `--encrypt` and `--rekey` encrypt."}
      gpg_keydir: {default: "`gpgkeys` in the config folder", means: The home folder of gpg.}
      gpg_recipients: {default: the default key there, means: "The ids or fingerprints for which `--encrypt` and `--rekey` encrypt."}
      decrypt_pillar: Pillar keys to decrypt after all is merged, each alone or with its renderer.
      decrypt_pillar_default: {default: "`gpg`", means: The renderer for those that name none.}
      decrypt_pillar_delimiter: {default: "`:`", means: What separates the steps of such a key.}
      decrypt_pillar_renderers: {default: all that decrypt, means: "The renderers that `decrypt_pillar` may name."}
      keep_ciphertext: Globs of the pillar keys and state ids whose ciphertext is meant to reach the host as it is.
      no_decrypt: Puts [a placeholder](stores.md#without-the-keys) for each secret, and refuses all that can change a host.
      vault: The address and login of [Vault or OpenBao](stores.md#vault-and-openbao).
      pass_dir: {default: "`$PASSWORD_STORE_DIR`, or `~/.password-store`", means: "The store of the `pass` renderer."}
      pass_gnupghome: {default: gpg's own, means: The folder of its keys.}
      pass_variable_prefix: Only a text that starts with this names an entry.
      pass_strict_fetch: {default: "on, if there is a prefix", means: Makes a name without an entry an error.}

  Trees from git:
    about: Most of these can also stand below one remote, without their prefix. See [trees from git](git.md).
    keys:
      gitfs_remotes: The repositories that serve states and files.
      gitfs_base: {default: "`master`", means: "The branch, tag or commit of the environment `base`."}
      gitfs_root: The folder of each repository that is served.
      gitfs_mountpoint: Where that folder appears under `salt://`.
      gitfs_saltenv: A list of environments, each with its own `ref`, `root` and `mountpoint`.
      gitfs_saltenv_whitelist: Globs or regular expressions for the environments to serve. Without it, every branch and tag is served.
      gitfs_saltenv_blacklist: The same for those not to serve.
      gitfs_disable_saltenv_mapping: {default: "`False`", means: "Serves only `base` and the environments in `gitfs_saltenv`."}
      gitfs_ref_types: {default: "`[branch, tag, sha]`", means: "What an environment's name may be, in the order in which that is tried."}
      gitfs_fallback: The ref for an environment that a remote lacks.
      gitfs_refspecs: {default: all branches and tags, means: What is fetched.}
      gitfs_ssl_verify: {default: "`True`", means: Checks the certificate of an HTTPS server.}
      gitfs_user: The user for HTTPS.
      gitfs_password: That user's password.
      gitfs_insecure_auth: {default: "`False`", means: Allows a password over plain HTTP.}
      gitfs_privkey: The key file for SSH.
      gitfs_passphrase: That key's passphrase.
      git_pillar_branch: {default: "`master`", means: The branch of a pillar remote that names none.}
      git_pillar_base: {default: "`master`", means: "The branch that is the environment `base`."}
      git_pillar_env: {default: the branch's name, means: The environment of the pillar remotes.}
      git_pillar_includes: {default: "`True`", means: Lets the remotes of one source and environment include each other's files.}
      git_pillar_root: The folder of each repository that holds the pillar.
      git_pillar_fallback: As `gitfs_fallback`, for pillar remotes.
      git_pillar_refspecs: As `gitfs_refspecs`.
      git_pillar_ssl_verify: As `gitfs_ssl_verify`.
      git_pillar_user: As `gitfs_user`.
      git_pillar_password: As `gitfs_password`.
      git_pillar_insecure_auth: As `gitfs_insecure_auth`.
      git_pillar_privkey: As `gitfs_privkey`.
      git_pillar_passphrase: As `gitfs_passphrase`.

  Output and logs:
    about: See [output and reports](output.md).
    keys:
      output: {default: "`highstate` for states, else `nested`", means: The format of results.}
      static: Waits for all hosts, and prints one document in id order.
      output_indent: The indentation of JSON and YAML. A negative number gives one line of JSON, or flow-style YAML.
      output_file: A file to print the results to.
      output_file_append: Adds to that file.
      state_output: {default: "`full`", means: "[How much of each state](output.md#how-much-of-each-state) is shown."}
      state_verbose: {default: "`True`", means: "`False` leaves out the states that succeeded without a change."}
      state_output_diff: "`True` does the same."
      state_output_terse: The results, such as `True,None`, that the mode `filter` shows on one line.
      state_output_exclude: The results that it leaves out.
      state_output_profile: {default: "`True`", means: Shows when each state started and how long it took.}
      state_output_pct: Adds the shares that succeeded and failed to the summary.
      state_tabular: "`True` puts one-line states in columns. A Python format string gives a layout of your own, in which `{1}` is the name, `{2}.{3}` the function, `{4}` the result and `{6}` the whole return."
      state_compress_ids: Shows the states that one id makes with `names` as one for each result, with the first one's comment.
      color: {default: "`True`", means: Uses colour on a terminal.}
      no_color: Never uses colour.
      force_color: Uses colour even without a terminal.
      log_level: {default: "`warning`", means: "Which messages go to stderr: `quiet`, `error`, `warning`, `info` or `debug`."}
      ssh_log_file: A [file to log to](output.md#the-log-file) as well.
      log_level_logfile: {default: "`log_level`", means: The level for that file.}

  Settings of a host:
    about: |
      States read these on the host. **Over SSH they have no effect at the top of the master config:** put them in `ssh_minion_opts`,
      or in a roster entry's `minion_opts`. The exceptions are `backup_mode` and `hash_type`, which work in both places.
      Those with a dot in their name may also be in the pillar or the grains.
    keys:
      backup_mode: "`minion` or `both` keeps a copy of each file that `file.managed` replaces, in the host's `cachedir`."
      hash_type: The hash that `cp.hash_file` gives.
      obfuscate_templates: Hides the diffs of files that are made from templates.
      disabled_requisites: Kinds of requisite to ignore, such as `watch`.
      cmd_safe: {default: "`True`", means: "`False` gives the commands of `cmd.run` to a shell in templates too."}
      ca_bundle: A file of the authorities that downloads and `http.query` trust, in place of the system's.
      verify_ssl: {default: "`True`", means: "The default of `http.query`. A download is checked unless its own state says otherwise."}
      proxy_host: {default: the environment's proxy, means: The HTTP proxy for downloads and queries.}
      proxy_port: Its port.
      proxy_username: The user to give it.
      proxy_password: That user's password.
      no_proxy: The host names that are reached without `proxy_host`.
      x509_signing_policies: The policies that `signing_policy` can name. They may also be in the pillar.
      aliases.file: {default: "`/etc/aliases`", means: The file of mail aliases.}
      hosts.file: {default: "`/etc/hosts`", means: The hosts file.}
      iptables.save_filters: Regular expressions for the rules that are not saved.
      venv_bin: {default: "`virtualenv`, or else Python's `venv`", means: The program that makes a virtualenv.}
      docker.url: {default: "`$DOCKER_HOST`, or `unix:///var/run/docker.sock`", means: "The address of [the container engine](containers.md)."}
      docker.version: {default: "`auto`", means: The version of its API to use.}
      docker.machine: Is refused. Give the engine's address in `docker.url`.
      mysql.host: The MySQL or MariaDB server.
      mysql.port: Its port.
      mysql.unix_socket: Its socket.
      mysql.user: The user to log in as.
      mysql.pass: That user's password.
      mysql.db: The database to connect to.
      mysql.default_file: An option file to read these from.
      mysql.default_group: The group to read in that file.
      postgres.host: The PostgreSQL server, or the folder of its socket.
      postgres.port: Its port.
      postgres.user: The user to log in as.
      postgres.pass: That user's password.
      postgres.maintenance_db: {default: "`postgres`", means: The database to connect to.}
      postgres.bins_dir: The folder of `psql`.
      postgres.timeout: The seconds that a query may take.

  Keys without effect:
    about: These keys of Salt's are accepted, and change nothing that xssh does. `strict` works only as the flag `--strict`.
    names: >
      extra_filerefs gpg_decrypt_must_succeed hard_crash min_extra_mods python2_bin python3_bin refresh_cache regen_thin
      retcode_passthrough ssh_scan_ports ssh_scan_timeout state_aggregate strict thin_extra_mods use_superseded verbose

  Keys that are refused:
    about: These keys of Salt's would change the result, and xssh does not honour them. Unless one is empty or false, nothing runs.
    names: >
      append_domain cmd_blacklist_glob cmd_whitelist_glob disable_modules extmod_blacklist extmod_whitelist global_state_conditions
      grains_blacklist grains_deep_merge grains_dirs id_function matcher_dirs minion_id_lowercase minion_id_remove_domain
      module_executors providers render_dirs renderer_blacklist renderer_whitelist snapper_states states_dirs sudo_user whitelist_modules

# What the search of the source also finds: keys that xssh sets for itself, and the options of serializers.
not settings: >
  inventory_fault inventory_groups local master
  allow_no_value default_flow_style indent separators
