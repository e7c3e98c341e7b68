package providers

func dialectOf(api string) (dialect, bool) {
	switch api {
	default:
		return compatibleDialect(api)
	}
}
