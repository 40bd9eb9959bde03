import type { ReactNode } from 'react'
import { Group, Separator, useDefaultLayout, type Orientation } from 'react-resizable-panels'

interface Props {
  /** The layout is remembered under this name. */
  id: string
  orientation: Orientation
  /** Of the panels now rendered. */
  panelIds: string[]
  children: ReactNode
}

export function Split({ id, orientation, panelIds, children }: Props) {
  const { defaultLayout, onLayoutChanged } = useDefaultLayout({
    id: `sluice.${id}`,
    panelIds,
    storage: localStorage,
    onlySaveAfterUserInteractions: true,
  })
  return (
    <Group orientation={orientation} defaultLayout={defaultLayout} onLayoutChanged={onLayoutChanged}>
      {children}
    </Group>
  )
}

export function SplitHandle({ label }: { label: string }) {
  return <Separator className="split-handle" aria-label={label} />
}
