package detect

import (
	"encoding/base64"
	"slices"
	"strings"
)

// The types of the findings of Secrets.
const (
	APIKey     = "API_KEY"
	PrivateKey = "PRIVATE_KEY"
	JWT        = "JWT"
	Password   = "PASSWORD"
)

// Secrets finds providers' keys, private key blocks, JSON web tokens, and credentials in URLs, headers and assignments.
func Secrets() Detector {
	return scanner{scan: func(s string) []Finding {
		return slices.Concat(privateKeys(s), tokens(s), urlPasswords(s), assignments(s))
	}}
}

var (
	tokenChar  = classOf(alnumChars + "_-")
	dottedChar = classOf(alnumChars + "_-.")
	base64Char = classOf(alnumChars + "+/=")
	pathChar   = classOf(alnumChars + "_-/")
	upperDigit = classOf(upperChars + digitChars)
)

// keyFormat is a provider's prefixes, and what follows them.
type keyFormat struct {
	prefixes []string
	body     *class
	shortest int
}

func format(prefixes string, body *class, shortest int) keyFormat {
	return keyFormat{strings.Fields(prefixes), body, shortest}
}

var keyFormats = []keyFormat{
	format("AKIA ASIA ABIA ACCA", upperDigit, 16),                          // AWS
	format("ABSK bedrock-api-key-", base64Char, 60),                        // Amazon Bedrock
	format("sk-", tokenChar, 20),                                           // OpenAI, Anthropic, OpenRouter, DeepSeek
	format("AIza", tokenChar, 35), format("GOCSPX- ya29.", dottedChar, 24), // Google
	format("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", tokenChar, 30),                                   // GitHub
	format("glpat- glrt- gldt- glptt-", dottedChar, 20),                                             // GitLab
	format("xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp-", tokenChar, 20),                              // Slack
	format("hooks.slack.com/services/ discord.com/api/webhooks/", pathChar, 40),                     // webhooks
	format("sk_live_ sk_test_ rk_live_ rk_test_ whsec_", alnum, 20),                                 // Stripe
	format("hf_ gsk_ xai- pplx- r8_", alnum, 30), format("pcsk_ nvapi- tvly- lsv2_", tokenChar, 30), // model and search providers
	format("npm_", alnum, 36), format("pypi-", tokenChar, 50), format("dckr_pat_", tokenChar, 24), // package registries
	format("SG.", dottedChar, 60), format("SK key- dapi", hex, 32), // SendGrid, Twilio, Mailgun, Databricks
	format("shpat_ shpss_ shpca_ shppa_ dop_v1_ doo_v1_", hex, 32),                                // Shopify, DigitalOcean
	format("hvs. hvb. sq0atp- sq0csp- lin_api_ ntn_ glsa_ ATATT3 AGE-SECRET-KEY-", tokenChar, 22), // Vault, Square, Linear, Notion, Grafana, Atlassian, age
}

// keyStarts holds the second bytes of the prefixes by their first, which rules out most words at once.
var keyStarts = func() (starts [128]class) {
	for _, f := range keyFormats {
		for _, prefix := range f.prefixes {
			starts[prefix[0]][prefix[1]] = true
		}
	}
	starts['e']['y'] = true
	return starts
}()

// tokens finds what a prefix gives away. It skips a long candidate that fails, which keeps the search linear.
func tokens(s string) (found []Finding) {
	for i := alnum.next(s, 0); i < len(s); i = alnum.next(s, i) {
		if s[i] == 'n' && at(s, i-1) == '\\' && !keyStarts['n'].has(at(s, i+1)) { // an escaped line break
			i++
			continue
		}
		end := i
		if keyStarts[s[i]].has(at(s, i+1)) && dottedChar.has(at(s, i+19)) {
			var kind string
			if kind, end = tokenAt(s, i); kind != "" {
				found = append(found, Finding{kind, i, end})
			}
		}
		i = alnum.skip(s, end)
	}
	return found
}

// tokenAt returns the type of the token at start, if there is one, and how far it has read.
func tokenAt(s string, start int) (string, int) {
	if strings.HasPrefix(s[start:], "ey") {
		return jwtAt(s, start)
	}
	for _, f := range keyFormats {
		for _, prefix := range f.prefixes {
			if prefix[0] != s[start] || !strings.HasPrefix(s[start:], prefix) {
				continue
			}
			from := start + len(prefix)
			body := strings.TrimRight(s[from:f.body.skip(s, from)], ".")
			if len(body) < f.shortest {
				return "", start
			}
			// A body that may hold dashes or underscores could be a long name.
			if entropy(body) >= 2.5 && (f.body == alnum || len(body) == f.shortest && !f.body.has('-') || generated(body)) {
				return APIKey, from + len(body)
			}
			return "", from + len(body)
		}
	}
	return "", start
}

func jwtAt(s string, start int) (string, int) {
	end := tokenChar.skip(s, start)
	if at(s, end) != '.' {
		return "", end
	}
	if header, _ := base64.RawURLEncoding.DecodeString(s[start:end]); !strings.Contains(string(header), `"alg"`) {
		return "", end
	}
	end = dottedChar.skip(s, end)
	if strings.Count(s[start:end], ".") < 2 {
		return "", end
	}
	return JWT, start + len(strings.TrimRight(s[start:end], "."))
}

var (
	labelChar = classOf(upperChars + digitChars + " ")
	blockChar = classOf(alnumChars + "+/=\\\r\n")
)

// privateKeys finds PEM and PGP blocks. Of a block without its last line, it finds the lines of Base64.
func privateKeys(s string) (found []Finding) {
	const begin, finish, dashes = "-----BEGIN ", "-----END ", "-----"
	for i := index(s, 0, begin); i >= 0; i = index(s, i, begin) {
		start := i
		i = labelChar.skip(s, i+len(begin))
		if !strings.Contains(s[start:i], "PRIVATE KEY") || !strings.HasPrefix(s[i:], dashes) {
			continue
		}
		body := i + len(dashes)
		if next := index(s, body, dashes); next >= 0 && strings.HasPrefix(s[next:], finish) {
			if i = labelChar.skip(s, next+len(finish)); strings.HasPrefix(s[i:], dashes) {
				i += len(dashes)
			}
		} else if i = blockChar.skip(s, blank.skip(s, body)); i-body < 32 {
			continue
		}
		found = append(found, Finding{PrivateKey, start, i})
	}
	return found
}
