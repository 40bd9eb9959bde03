import { useEffect, useRef } from 'react'
import Plot from 'uplot'
import 'uplot/dist/uPlot.min.css'
import { formatDuration, formatMoment, plural } from '../../shared/format.ts'
import type { LatencyPoint } from '../../shared/servers.ts'
import { useTheme } from '../state/theme.ts'

const HEIGHT = 120

/** One bar a call. Calls come in bursts, so a time axis would heap them up. */
export default function LatencyChart({ points }: { points: LatencyPoint[] }) {
  const host = useRef<HTMLDivElement>(null)
  const readout = useRef<HTMLSpanElement>(null)
  const dark = useTheme((theme) => theme.dark)
  const failed = points.filter(({ isError }) => isError).length

  useEffect(() => {
    const element = host.current
    if (!element) return undefined
    const style = getComputedStyle(element)
    const colour = (name: string) => style.getPropertyValue(`--${name}`)
    const bars = (name: string) => ({
      fill: colour(name),
      width: 0,
      paths: Plot.paths.bars?.({ size: [0.7, 14] }),
      points: { show: false },
    })
    const describe = ({ cursor: { idx } }: Plot) => {
      const point = points[idx ?? -1]
      const text =
        point && `${formatDuration(point.ms)}${point.isError ? ', failed' : ''} · ${formatMoment(point.at)}`
      if (readout.current) readout.current.textContent = text ?? ''
    }
    const heights = (isError: boolean) => points.map((point) => (point.isError === isError ? point.ms : null))
    const plot = new Plot(
      {
        width: element.clientWidth,
        height: HEIGHT,
        padding: [8, 0, 8, 0],
        legend: { show: false },
        cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
        scales: {
          x: { time: false, range: [-0.6, Math.max(points.length, 12) - 0.4] },
          y: { range: (_plot, _least, most) => [0, most * 1.05 || 1] },
        },
        axes: [
          { show: false },
          {
            size: 54,
            font: `11px ${style.fontFamily}`,
            stroke: colour('text-faint'),
            ticks: { show: false },
            grid: { stroke: colour('line'), width: 1 },
            values: (_plot, ticks) => ticks.map((ms) => (ms === 0 ? '0' : formatDuration(ms))),
          },
        ],
        series: [{}, bars('span'), bars('error')],
        hooks: { setCursor: [describe] },
      },
      [points.map((_, index) => index), heights(false), heights(true)],
      element,
    )
    const observer = new ResizeObserver(() => plot.setSize({ width: element.clientWidth, height: HEIGHT }))
    observer.observe(element)
    return () => {
      observer.disconnect()
      plot.destroy()
    }
  }, [points, dark])

  const longest = formatDuration(Math.max(...points.map(({ ms }) => ms)))
  return (
    <div>
      <h3 className="caption">
        Latency{' '}
        <span className="faint">
          · last {plural(points.length, 'call')}
          {failed > 0 && `, ${failed} failed (red)`}
        </span>
      </h3>
      <div
        ref={host}
        className="latency-chart"
        role="img"
        aria-label={`Latency of the last ${plural(points.length, 'call')}. The longest took ${longest}.`}
      />
      <span ref={readout} className="small faint latency-readout" />
    </div>
  )
}
