package detect

import (
	"encoding/base64"
	"math/rand/v2"
	"testing"
)

// draw makes test keys at run time, so that the repository holds nothing that looks like a real one.
func draw(random *rand.Rand, chars string, n int) string {
	out := make([]byte, n)
	for i := range out {
		out[i] = chars[random.IntN(len(chars))]
	}
	return string(out)
}

func TestProviderKeys(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 50 {
		mixed := func(n int) string { return draw(random, alnumChars, n) }
		for _, key := range []string{
			"AKIA" + draw(random, upperChars+"234567", 16), "sk-" + mixed(48), "sk-ant-api03-" + mixed(95), "AIza" + mixed(35), "ghp_" + mixed(36),
			"xoxb-" + draw(random, digitChars, 12) + "-" + mixed(24), "sk_live_" + mixed(24), "hf_" + draw(random, upperChars+lowerChars, 34),
			"SG." + mixed(22) + "." + mixed(43), "SK" + draw(random, digitChars+"abcdef", 32), "hooks.slack.com/services/T" + mixed(8) + "/B" + mixed(9) + "/" + mixed(24),
		} {
			check(t, Secrets(), APIKey, "Use «"+key+"».", "my-key-«"+key+"»", `"a\n«`+key+`»"`)
		}
	}
}

func TestSecrets(t *testing.T) {
	random, d := rand.New(rand.NewPCG(9, 10)), Secrets()
	value, word := draw(random, alnumChars, 40), draw(random, lowerChars, 7)+"7!"
	check(t, d, APIKey, "AWS_SECRET_ACCESS_KEY=«"+value+"»", `{"apiKey": "«`+value+`»"}`, "Authorization: Bearer «"+value+"»", "?token=«"+value+"»&a=b",
		"sk-learn-is-a-library-for-machine-learning", "sk-xxxxxxxxxxxxxxxxxxxxxxxxxxxx", "api_key = os.environ['KEY']", "token: ${GITHUB_TOKEN_FOR_CI}",
		"commit: "+value, "next_page_token="+value, "secret = configuration.clientSecret")
	check(t, d, Password, "postgres://app:«"+word+"»@db/app", "password = '«"+word+"»'", "Server=a;Pwd=«"+word+"»;Port=1", `{\"password\":\"«`+word+`»\"}`,
		"postgres://app:${PASSWORD}@db", "http://example.org:80/a@b", "Password: required", "password: ********", "password = read2(x)")
	encode := base64.RawURLEncoding.EncodeToString
	check(t, d, JWT, "«"+encode([]byte(`{"alg":"HS256"}`))+"."+encode([]byte(`{"sub":"a"}`))+"."+value+"».", "eyewitnesses.example.organisation")
	line := func(word, label string) string { return "-----" + word + " " + label + " KEY-----" }
	check(t, d, PrivateKey, "a «"+line("BEGIN", "RSA PRIVATE")+"\n"+value+"\n"+line("END", "RSA PRIVATE")+"» b", "«"+line("BEGIN", "PRIVATE")+"\n"+value+"»",
		line("BEGIN", "PUBLIC")+"\n"+value+"\n"+line("END", "PUBLIC"), "It starts with "+line("BEGIN", "PRIVATE")+" and goes on.")
}
