package modelfile

import "syscall"

// inUse are the errors that may mean only that another handle has the file open. Windows
// refuses a rename while a reader has the file open, and may refuse an open while the file
// is being renamed (go.dev/issue/32088 and 32188).
var inUse = []error{syscall.ERROR_ACCESS_DENIED, syscall.Errno(32) /* ERROR_SHARING_VIOLATION */}
