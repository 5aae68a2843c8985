// Command caller stands in for an agy on an API key. It calls the model for each line of
// stdin, and repeats the line once the reply has come.
package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
)

func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if err := call(); err != nil {
			log.Fatal(err)
		}
		fmt.Println(lines.Text())
	}
}

func call() error {
	url := os.Getenv("GOOGLE_GEMINI_BASE_URL") + "/v1beta/models/bench:streamGenerateContent?alt=sse"
	request, err := http.NewRequest(http.MethodPost, url, strings.NewReader(`{"contents":[{"role":"user","parts":[{"text":"Hello."}]}]}`))
	if err != nil {
		return err
	}
	request.Header.Set("X-Goog-Api-Key", os.Getenv("GEMINI_API_KEY"))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && !bytes.HasPrefix(body, []byte("data: ")) {
		err = fmt.Errorf("the reply is %.200q", body)
	}
	return err
}
