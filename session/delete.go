package session

// Delete removes a conversation with its side files from root, agy's data folder, for
// good. dir is the folder of backups, whose lock keeps it apart from [Reset] and
// [Restore]. It refuses a conversation that agy has open. After a kill, Delete again
// finishes the work.
func Delete(dir, root, id string) error {
	release, err := lockConversation(dir, root, id)
	if err != nil {
		return err
	}
	defer release()
	files, err := inventory(root, id)
	if err != nil {
		return err
	}
	return removeFiles(root, files)
}
