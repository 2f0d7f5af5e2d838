package profile

import (
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"
)

func TestDiagnose(t *testing.T) {
	for text, want := range map[string]cause{
		"涓枃":       sound, // too little is left of it
		"涓\ue15f枃": utf8AsGBK, "寮犱笁": utf8AsGBK, "鍖椾含甯?": utf8AsGBK, "3鍙锋ゼ201": utf8AsGBK,
		"ä¸\u00adæ–‡": utf8AsLatin, "ç”·": utf8AsLatin, "ÖÐÎÄ": gbkAsLatin, "±±¾©ÊÐ1ºÅ": gbkAsLatin,
		"锟斤拷锟斤拷": replacedTwice, "张\uFFFD": replaced, "???": questioned, "张??": questioned, "??市1号": questioned,
		"Really??": sound, "真的吗??": sound, "?": sound, "José Müller": sound, "jäääär": sound, "ÉTÉS": sound, "————": sound, "“é”": sound, "ação": sound, "Ääni": sound, "Þórður": sound, "São João, nº 3": sound,
		"さくら銀行": sound, "Иванов": sound, "±5°C": sound, "买买提·艾力": sound, "李\ue000": sound,
		"臺北市信義區松壽路12號": sound, "香港九龍觀塘鴻圖道": sound, "新北市板橋區縣民大道": sound, "深圳市罗湖区莲塘街道": sound,
	} {
		if got, _ := diagnose(text); got != want {
			t.Errorf("%q: %q, want %q", text, got, want)
		}
	}
}

// Names are drawn from characters common and rare, simplified and traditional.
func TestNames(t *testing.T) {
	surnames := []rune("王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗郑闫邬濮滕缪瞿璩張劉陳楊黃趙吳孫馬羅鄭謝韓馮鄧蕭葉蘇盧蔣鍾譚陸賴閻錢顧龔鄒邱")
	given := []rune("伟芳娜敏静丽强磊军洋勇艳杰娟涛明超秀霞平刚桂鑫璐瑾婧娴涓淼昊琪瑜珂玮琦桦楠梓潇濠灏缤绮骞骁偉靜麗強軍艷傑濤剛華國榮鳳蘭龍銘鈺錦鴻麟瑩寶慶儀賢輝")
	random := rand.New(rand.NewPCG(1, 2))
	misread := func(raw string, as encoding.Encoding) string {
		text, _ := as.NewDecoder().String(raw)
		return text
	}
	const names = 20000
	missed := map[cause]int{}
	for range names {
		name := string(surnames[random.IntN(len(surnames))])
		for range 1 + random.IntN(2) {
			name += string(given[random.IntN(len(given))])
		}
		if got, original := diagnose(name); got != sound {
			t.Errorf("%s is taken for %s: %s", name, original, got)
		}
		inGBK, _ := simplifiedchinese.GBK.NewEncoder().String(name)
		for want, text := range map[cause]string{
			utf8AsGBK: misread(name, simplifiedchinese.GBK), utf8AsLatin: misread(name, charmap.ISO8859_1), gbkAsLatin: misread(inGBK, charmap.ISO8859_1),
		} {
			if got, original := diagnose(text); got == sound {
				missed[want]++
			} else if got == want && original != name && !strings.ContainsRune(text, '\uFFFD') {
				t.Errorf("%s comes back as %s", name, original)
			}
		}
	}
	if t.Log(missed); missed[utf8AsGBK] > names/100 || missed[utf8AsLatin] > 0 || missed[gbkAsLatin] > names/10 {
		t.Errorf("of %d garbled names, these were missed: %v", names, missed)
	}
}
