import { useEffect, useRef } from 'react'
import type { Activity } from '../../../shared/api.ts'
import { useTheme } from '../../state/theme.ts'

const HEIGHT = 28
const MARK = 3
const LOWEST_BAR = 3

/** Errors are the foot of their bar, and a wedge above it marks even one among thousands. */
export function Bars({ activity: { calls, errors }, width }: { activity: Activity; width: number }) {
  const canvas = useRef<HTMLCanvasElement>(null)
  const dark = useTheme((theme) => theme.dark)
  useEffect(() => {
    const element = canvas.current
    const pen = element?.getContext('2d')
    if (!element || !pen) return
    element.width = width * devicePixelRatio
    element.height = HEIGHT * devicePixelRatio
    pen.scale(devicePixelRatio, devicePixelRatio)
    const style = getComputedStyle(element)
    const [plain, failed] = [style.getPropertyValue('--span'), style.getPropertyValue('--error')]
    const most = Math.max(1, ...calls)
    const pitch = width / calls.length
    const heightOf = (count: number) => Math.max(LOWEST_BAR, (count / most) * (HEIGHT - MARK - 2))
    calls.forEach((count, index) => {
      if (count === 0) return
      const left = Math.round(index * pitch)
      const across = Math.max(1, Math.round((index + 1) * pitch) - left - 1)
      const top = HEIGHT - heightOf(count)
      pen.fillStyle = plain
      pen.fillRect(left, top, across, HEIGHT)
      if (!errors[index]) return
      pen.fillStyle = failed
      pen.fillRect(left, HEIGHT - heightOf(errors[index]), across, HEIGHT)
      pen.beginPath()
      pen.moveTo(left, top - MARK - 2)
      pen.lineTo(left + across, top - MARK - 2)
      pen.lineTo(left + across / 2, top - 1)
      pen.fill()
    })
    // oxlint-disable-next-line react/exhaustive-effect-dependencies -- the theme changes the colours read above
  }, [calls, errors, width, dark])
  return <canvas ref={canvas} style={{ width, height: HEIGHT }} aria-hidden />
}
