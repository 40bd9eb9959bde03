/** Unlike `blob.text()`, `readAsText` knows UTF-16, which is what PowerShell's `>` writes. */
export function readBlob(blob: Blob, how: 'readAsText' | 'readAsDataURL'): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader()
    reader.onload = () => resolve(reader.result as string)
    reader.onerror = () => reject(new Error('It cannot be read. It may be a folder, or have changed.'))
    reader[how](blob)
  })
}
