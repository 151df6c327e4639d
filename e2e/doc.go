// Package e2e tests the xssh binary as its users run it, on real SSH hosts where a case names some.
//
// A case in cases/ is a txtar file:
//
//	One or more lines on what the case shows.
//	want: salt                 want.json was recorded from Salt; or design: it was written
//	hosts: web1 db1:systemd    optional: fresh hosts from tools/lab.py, already in the roster
//	-- steps --
//	local web1 state.show_top  a masterless run with that id
//	ssh web1 state.apply app   a run over SSH; the rest of the line is its arguments
//	run state.orch release     a function of the controller, by --run
//	sh web1 cat /etc/motd      a shell command on a host
//	here cat out.txt           a shell command in the case's folder, with $XSSH set
//	converge web1 app          a dry run changes nothing and predicts the real run; a second run changes nothing
//	-- config --               optional: becomes both etc/master and etc/minion
//	-- salt/top.sls --         any other file; one that starts with #!/ is executable
//	-- want.json --            a list, one object a step
//
// file_roots and pillar_roots default to salt/ and pillar/, and a file named
// roster replaces the lab's. @ROOT@ is the case's folder, @LAB@ the lab's, @LABTOOL@ tools/lab.py,
// @PORT:web1@ a host's port and @CLOSED@ a closed loopback port.
//
// A step's object holds some of "ok", "exit", "out" (the whole result), "has" (a part of it),
// "mentions" and "never" (text in, and not in, the output). That of converge is empty.
// State returns are compared as [state, result, keys of changes] in run order.
package e2e
