import { clamp } from '../../shared/clamp.ts'

export interface Box {
  x: number
  y: number
  width: number
  height: number
}

export const SMALLEST = { width: 900, height: 520 }
const USUAL = { width: 1360, height: 860 }

const overlap = (a: Box, b: Box) =>
  Math.max(0, Math.min(a.x + a.width, b.x + b.width) - Math.max(a.x, b.x)) *
  Math.max(0, Math.min(a.y + a.height, b.y + b.height) - Math.max(a.y, b.y))

/** Where the window was, as far as today's displays allow; else in the middle of the primary one. */
export function placeWindow(saved: Box | undefined, primary: Box, displays: Box[]): Box {
  const [nearest] = saved
    ? displays
        .filter((area) => overlap(saved, area) > 0)
        .sort((a, b) => overlap(saved, b) - overlap(saved, a))
    : []
  const seen = saved ? displays.reduce((sum, area) => sum + overlap(saved, area), 0) : 0
  // It may lie across two displays.
  if (saved && seen >= saved.width * saved.height) return saved

  const area = nearest ?? primary
  const width = clamp((saved ?? USUAL).width, SMALLEST.width, area.width)
  const height = clamp((saved ?? USUAL).height, SMALLEST.height, area.height)
  const centred = { x: area.x + (area.width - width) / 2, y: area.y + (area.height - height) / 2 }
  const { x, y } = (nearest && saved) ?? centred
  return {
    x: Math.round(clamp(x, area.x, area.x + area.width - width)),
    y: Math.round(clamp(y, area.y, area.y + area.height - height)),
    width,
    height,
  }
}

const THICKEST_FRAME = 60

/** X11 places a window by its frame and reports it by its inside, so it would creep at each opening. */
export function withoutDrift(bounds: Box, asked: Box, settled: Box): Box {
  const [x, y] = [settled.x - asked.x, settled.y - asked.y]
  const isFrame = Math.max(Math.abs(x), Math.abs(y)) <= THICKEST_FRAME
  return isFrame ? { ...bounds, x: bounds.x - x, y: bounds.y - y } : bounds
}
