import { OverrideList } from '../overrides/override-list.tsx'

export function MocksScreen() {
  return (
    <div className="beside mocks">
      <aside className="stack">
        <div className="bar">
          <h1>Mocks</h1>
        </div>
        <OverrideList />
      </aside>
    </div>
  )
}
