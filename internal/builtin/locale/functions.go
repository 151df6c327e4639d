package locale

import (
	"context"
	"strings"

	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("locale.list_avail", module.ReadsHost, struct{}{}, listAvailable)
	module.Register("locale.avail", module.ReadsHost, localeArgs{}, available)
	module.Register("locale.get_locale", module.ReadsHost, struct{}{}, getLocale)
	module.Register("locale.set_locale", module.ChangesHost, localeArgs{}, setLocale)
	module.Register("locale.gen_locale", module.ChangesHost, localeArgs{}, generate)
}

// listAvailable returns the locales that the host has.
func listAvailable(ctx context.Context, _ *module.Env, _ struct{}) ([]string, error) {
	printed, err := shell.Output(ctx, "locale", "-a")
	return strings.Fields(printed), err
}

// getLocale returns the host's default locale.
func getLocale(_ context.Context, env *module.Env, _ struct{}) (string, error) {
	path, variable := settings(env)
	text, err := hostfs.ReadIfAny(path)
	return valueOf(text, variable), err
}

type localeArgs struct {
	Locale Name `arg:"locale,required"` // The locale, such as en_US.UTF-8.
}

// available reports whether the host has a locale.
func available(ctx context.Context, _ *module.Env, a localeArgs) (bool, error) {
	return a.Locale.available(ctx)
}

// setLocale sets the host's default locale.
func setLocale(ctx context.Context, env *module.Env, a localeArgs) (bool, error) {
	path, _ := settings(env)
	ctx, unlock := hostfs.Lock(ctx, path)
	defer unlock()
	p, err := a.Locale.PlanDefault(env)
	if err != nil {
		return false, err
	}
	err = p.Do(ctx)
	for _, warning := range p.Warnings {
		env.Log.Warn(warning)
	}
	return true, err
}

// generate makes a locale available.
func generate(ctx context.Context, env *module.Env, a localeArgs) (bool, error) {
	ctx, unlock := hostfs.Lock(ctx, generatedList(env))
	defer unlock()
	p, err := a.Locale.PlanGenerate(ctx, env)
	if err == nil {
		err = p.Do(ctx)
	}
	return err == nil || env.AnswerFalse(ctx, err), nil
}
