package providers

func compatibleDialect(string) (dialect, bool) { return dialect{}, false }
