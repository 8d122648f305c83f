package cmd

import (
	"archive/zip"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// openUpload opens a file, or a folder as a zip file that is made while it is read. It leaves out the folder for results.
func openUpload(path, results string) (name string, content io.ReadCloser, err error) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		content, err = os.Open(path)
		return filepath.Base(path), content, err
	}
	if path, err = filepath.Abs(path); err != nil {
		return "", nil, err
	}
	skipped, _ := os.Stat(results) // if it is not there, it is not in the folder
	content, out := io.Pipe()
	go func() { out.CloseWithError(zipFolder(out, os.DirFS(path), skipped)) }()
	return filepath.Base(path) + ".zip", content, nil
}

// zipFolder does not compress, as pictures are compressed already or shrink little. It follows links to files, but not to folders.
func zipFolder(out io.Writer, folder fs.FS, skipped fs.FileInfo) error {
	archive := zip.NewWriter(out)
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".")
		info, err := fs.Stat(folder, name)
		switch {
		case entry.IsDir() && (hidden || os.SameFile(info, skipped)):
			return fs.SkipDir
		case hidden:
			return nil
		case err != nil || !info.Mode().IsRegular():
			return err
		}
		file, err := folder.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name})
		if err == nil {
			_, err = io.Copy(member, file)
		}
		return err
	})
	if err != nil {
		return err // without its index, what was sent cannot pass for the whole folder
	}
	return archive.Close()
}
