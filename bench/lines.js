/** Calls back with each line of a stream, in time linear in its length. */
export function onLines(stream, callback) {
  let pieces = []
  stream.on('data', (chunk) => {
    let start = 0
    for (let end = chunk.indexOf(10); end >= 0; end = chunk.indexOf(10, start)) {
      const piece = chunk.subarray(start, end)
      callback((pieces.length > 0 ? Buffer.concat([...pieces, piece]) : piece).toString())
      pieces = []
      start = end + 1
    }
    if (start < chunk.length) pieces.push(chunk.subarray(start))
  })
}
