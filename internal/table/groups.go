package table

// Groups are a table in memory, divided into events whose rows may lie anywhere in it.
type Groups struct {
	*Index
	all     *Rows
	columns []Column
	ofEvent [][]int32 // the rows of the event at each place
}

// Group reads the whole of a fresh sheet, of at most limit rows. The columns say only what to read.
func (s *Sheet) Group(limit int, columns ...Column) (*Groups, error) {
	d := s.newDivider(false)
	g := &Groups{Index: d.index}
	for _, c := range columns {
		c.f32, c.f64, c.u64, c.i32 = new([]float32), new([]float64), new([]uint64), new([]int32)
		g.columns = append(g.columns, c)
	}
	var err error
	if g.all, err = s.readWith(d, limit, g.columns); err != nil {
		return nil, err
	}
	return g, d.add(g.all, func(row, event int, first bool) error {
		if first {
			g.ofEvent = append(g.ofEvent, nil)
		}
		g.ofEvent[event] = append(g.ofEvent[event], int32(row))
		return nil
	})
}

// Read fills columns like those that were given to [Sheet.Group] with the event at a place, or with
// no rows for place -1.
func (g *Groups) Read(place int, columns ...Column) *Rows {
	rows := *g.all
	if rows.picked = []int32{}; place >= 0 {
		rows.picked = g.ofEvent[place]
	}
	rows.len = len(rows.picked)
	for i, c := range columns {
		all := g.columns[i]
		pick(c.f32, *all.f32, rows.picked)
		pick(c.f64, *all.f64, rows.picked)
		pick(c.u64, *all.u64, rows.picked)
		pick(c.i32, *all.i32, rows.picked)
	}
	return &rows
}

func pick[T any](dst *[]T, all []T, rows []int32) {
	if dst == nil {
		return
	}
	if *dst = nil; all != nil {
		*dst = make([]T, len(rows))
		for i, row := range rows {
			(*dst)[i] = all[row]
		}
	}
}

// EachEvent fills the columns with each event of a fresh sheet in turn, in new slices, and calls see.
// An event is an entry if the first column has lists, or else the rows with one number, wherever they
// are. The table may have limit rows in all.
func (s *Sheet) EachEvent(limit int, columns []Column, see func(id uint64, rows *Rows) error) error {
	if !s.Lists(columns[0].name) {
		g, err := s.Group(limit, columns...)
		for place := 0; err == nil && place < g.Len(); place++ {
			err = see(g.ID(place), g.Read(place, columns...))
		}
		return err
	}
	x, err := s.Index(columns[0].name, limit)
	for place, total := 0, 0; err == nil && place < x.Len(); place++ {
		var rows *Rows
		if rows, err = s.ReadEvent(x, place, limit, columns...); err != nil {
			break
		}
		if total += rows.len; total > limit {
			return rows.Errorf(0, "the table has more than the limit of %d rows", limit)
		}
		err = see(x.ID(place), rows)
	}
	return err
}
