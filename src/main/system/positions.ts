export interface Position {
  line: number
  column: number
}

/** Gives what finds the line and column of an offset, both counted from 1. It may be asked for every line. */
export function positionsIn(text: string): (offset: number) => Position {
  const lineStarts = [0]
  for (const { index, 0: ending } of text.matchAll(/\r\n?|\n/g)) lineStarts.push(index + ending.length)
  return (offset) => {
    let line = 0
    for (let step = 2 ** Math.floor(Math.log2(lineStarts.length)); step >= 1; step /= 2)
      if ((lineStarts[line + step] ?? Infinity) <= offset) line += step
    return { line: line + 1, column: offset - (lineStarts[line] ?? 0) + 1 }
  }
}
