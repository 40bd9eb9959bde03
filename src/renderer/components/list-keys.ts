/** How many rows a key moves by in a list, or undefined if it is no such key. */
export function stepFor(key: string, pageRows: number): number | undefined {
  const steps: Record<string, number> = {
    ArrowUp: -1,
    ArrowDown: 1,
    PageUp: -pageRows,
    PageDown: pageRows,
    Home: -Infinity,
    End: Infinity,
  }
  return steps[key]
}
