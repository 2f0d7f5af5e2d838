package automation

import (
	"net/mail"
	"slices"
	"strings"

	"dayend/internal/importer"
	"dayend/internal/project"
)

type user struct {
	Description string `yaml:",omitempty"`
	Email       string `yaml:",omitempty"`
	Mobile      string `yaml:",omitempty"`
}

// A recipient is a user or a group, with the ways that reach someone in it.
type recipient struct {
	name      string
	mail, sms bool
	members   importer.List
}

type rule struct {
	On        project.Event
	To        string
	By        importer.List `yaml:",omitempty"`
	AttachLog bool          `yaml:"attach_log"`
	Subject   string        `yaml:",omitempty"`
	Text      string        `yaml:",omitempty"`
}

var timings = map[string]project.Event{"D": project.Done, "F": project.Failed, "M": project.Missing, "R": project.Receiving, "E": project.Rejects}

// recipients is users or groups, by their old names in lower case.
type recipients map[string]*recipient

func (rs recipients) named(row importer.Row, column string) *recipient {
	return rs[strings.ToLower(row.Text(column))]
}

// enrol adds the user or group that a row defines, or returns nil. In dayend the two share their names.
func (c *conversion) enrol(rs recipients, row importer.Row, column string, taken importer.Names) *recipient {
	name := strings.ToLower(row.Text(column))
	if rs[name] != nil {
		c.Notes.Add(importer.Repeated, row.Place(), "%q", name)
	}
	if rs[name] != nil || name == "" {
		return nil
	}
	rs[name] = &recipient{name: taken.Take(strings.ReplaceAll(name, ",", "_"))}
	return rs[name]
}

func (c *conversion) readRecipients() (users, groups recipients) {
	users, groups = recipients{}, recipients{}
	taken := importer.Names{}
	for _, row := range c.tables.Read(importer.Layout{Table: "ETL_User", Keys: "UserName", Columns: "Description Email Mobile Status"}) {
		r := c.enrol(users, row, "UserName", taken)
		if r == nil || !row.Flag("Status", true) {
			continue
		}
		u := user{row.Text("Description"), row.Text("Email"), row.Text("Mobile")}
		if _, err := mail.ParseAddress(u.Email); err != nil && u.Email != "" {
			row.Refuse("Email", "one address")
			u.Email = ""
		}
		r.mail, r.sms = u.Email != "", u.Mobile != ""
		c.set("users", r.name, u)
	}
	var listed []*recipient
	for _, row := range c.tables.Read(importer.Layout{Table: "ETL_UserGroup", Keys: "GroupName"}) {
		if g := c.enrol(groups, row, "GroupName", taken); g != nil {
			listed = append(listed, g)
		}
	}
	for _, row := range c.tables.Read(importer.Layout{Table: "ETL_GroupMember", Keys: "UserName GroupName"}) {
		switch u, g := users.named(row, "UserName"), groups.named(row, "GroupName"); {
		case u == nil || g == nil:
			c.Notes.Add(importer.Dangling, row.Place(), "there is no user %q or no group %q", row.Text("UserName"), row.Text("GroupName"))
		case (u.mail || u.sms) && !slices.Contains(g.members, any(u.name)):
			g.members, g.mail, g.sms = append(g.members, u.name), g.mail || u.mail, g.sms || u.sms
		}
	}
	for _, g := range listed {
		if g.members != nil {
			c.set("groups", g.name, g.members)
		}
	}
	return users, groups
}

func (c *conversion) readNotifications() {
	users, groups := c.readRecipients()
	mails, texts := false, false
	c.each(importer.Layout{Table: "ETL_Notification", Keys: "Timing", Ignored: "SeqID",
		Columns: "DestType GroupName UserName AttachLog Email ShortMessage MessageSubject MessageContent"}, func(j *job, row importer.Row) {
		row.Spoils = nil // the job can run all the same
		column, among := "UserName", users
		if strings.EqualFold(row.Text("DestType"), "G") || row.Text(column) == "" {
			column, among = "GroupName", groups
		}
		event, to := timings[strings.ToUpper(row.Text("Timing"))], among.named(row, column)
		byMail, bySMS := row.Flag("Email", true), row.Flag("ShortMessage", false)
		switch {
		case event == "":
			row.Refuse("Timing", "D, F, M, R or E")
		case to == nil:
			c.Notes.Add(importer.Dangling, row.Place(), "%s %q is not defined", column, row.Text(column))
		case byMail && to.mail || bySMS && to.sms:
			r := rule{event, to.name, nil, row.Flag("AttachLog", false), row.Text("MessageSubject"), row.Text("MessageContent")}
			if bySMS && byMail {
				r.By = importer.List{project.ByMail, project.BySMS}
			} else if bySMS {
				r.By = importer.List{project.BySMS}
			}
			j.Notify, mails, texts = append(j.Notify, r), mails || byMail, texts || bySMS
		default:
			c.Notes.Add(unreachable, j.Name, "%s, when %s", to.name, event)
		}
	})
	settings, _ := project.ReadSettings(c.home) // installing reports its mistakes
	if mails && !settings.Mail.URL.Stated() {
		c.Notes.Add(noChannel, "mail", "state the server's url and from")
	}
	if texts && c.has("bin/smssender.pl") {
		c.set("sms", "", "perl bin/smssender.pl")
	} else if texts && settings.SMS == "" {
		c.Notes.Add(noChannel, "sms", "the home has no bin/smssender.pl; state a command")
	}
}
