package diag

import "testing"

func TestSlip(t *testing.T) {
	known := []string{"mode", "unless", "use", "cwd", "require_in", "test"}
	for name, want := range map[string]string{
		"mdoe": "mode", "unles": "unless", "unlless": "unless", "inless": "unless", "UNLESS": "unless",
		"require-in": "require_in", "requirein": "require_in", "Tset": "test", "cdw": "cwd",
		"mode": "", "user": "", "cmd": "", "module": "", "port": "", "": "",
	} {
		if got := Slip(name, known); got != want {
			t.Errorf("Slip(%q) = %q, want %q", name, got, want)
		}
	}
}
