import fc from 'fast-check'

/** Any way of cutting bytes into chunks. */
export const chunkings = (bytes) =>
  fc.uniqueArray(fc.nat(bytes.length)).map((points) => {
    const cuts = [0, ...points.toSorted((a, b) => a - b), bytes.length]
    return cuts
      .slice(1)
      .map((end, index) => bytes.subarray(cuts[index], end))
      .filter((chunk) => chunk.length > 0)
  })

/** Any bytes, rich in line endings and in pieces of characters, cut anywhere. */
export const chunkedStreams = fc
  .array(fc.constantFrom(0x0a, 0x0d, 0x7b, 0x61, 0x00, 0xff, ...Buffer.from('ż€𝄞')), { size: 'medium' })
  .chain((bytes) => chunkings(Buffer.from(bytes)))

/** The lines of some bytes, each with its ending, as Latin-1. */
export const linesOf = (bytes) => bytes.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? []
