package server

import (
	"net/http"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/jobs"
	"vet.invalid/vet/service/internal/requests"
)

// queuePage shows the entries that are held, and what is on its way to that.
type queuePage struct {
	listing
	Askers     map[int64][]requests.Asker // by the id of the entry
	Agreed     map[int64]int              // likewise, how many admins have approved the same rights
	Approvers  int
	Unlisted   []requests.Request // whose hosts the service may not call
	Unfinished []jobs.Submission
}

func (s *Service) showQueue(c *call) error {
	held, err := s.loadListing(c, registry.Query{Status: reports.Held})
	if err != nil {
		return err
	}
	page := queuePage{listing: held, Approvers: s.Policy.Approvers}
	if page.Unfinished, err = s.queue.Unfinished(c.Context(), 20); err != nil {
		return err
	}
	if err := s.addRequests(c, &page); err != nil {
		return err
	}
	if err := s.addAgreed(c, &page); err != nil {
		return err
	}
	return c.render(http.StatusOK, "queue", "Waiting for a decision", page)
}

// addRequests adds nothing for someone who has not signed in, since a purpose is for colleagues.
func (s *Service) addRequests(c *call, page *queuePage) error {
	if c.User == "" {
		return nil
	}
	open, err := s.requests.Open(c.Context())
	if err != nil {
		return err
	}
	page.Askers = map[int64][]requests.Asker{}
	for _, request := range open {
		page.Askers[request.Entry] = request.Askers
		if request.State == requests.Waiting {
			page.Unlisted = append(page.Unlisted, request)
		}
	}
	return nil
}

func (s *Service) addAgreed(c *call, page *queuePage) error {
	if page.Approvers <= 1 {
		return nil
	}
	page.Agreed = map[int64]int{}
	for _, listed := range page.Entries {
		endorsements, err := s.Registry.Endorsements(c.Context(), listed.Entry)
		if err != nil {
			return err
		}
		for _, endorsement := range endorsements {
			page.Agreed[listed.ID] = max(page.Agreed[listed.ID], endorsement.Agreed)
		}
	}
	return nil
}

// showSubmission shows a submission's progress, and reloads until it can lead on to the entry's review page.
func (s *Service) showSubmission(c *call) error {
	submission, err := s.queue.Find(c.Context(), c.PathValue("id"))
	if err != nil {
		return err
	}
	if submission.Entry != 0 {
		c.redirect(entryPage(submission.Entry))
		return nil
	}
	if submission.State != jobs.Done {
		c.reloadSoon()
	}
	return c.render(http.StatusOK, "submission", submission.Target, submission)
}
