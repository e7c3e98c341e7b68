package providers

func dialectOf(api string) (dialect, bool) {
	switch api {
	case "gemini", "google":
		return geminiDialect(), true
	case "bedrock", "aws":
		return bedrockDialect(), true
	case "anthropic":
		return dialect{model: "claude-sonnet-5", variables: usual("ANTHROPIC"), serve: serveAnthropic}, true
	default:
		return compatibleDialect(api)
	}
}
